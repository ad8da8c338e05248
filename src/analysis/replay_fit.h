/* Sets a replay's parameters so that it repeats the recording to the cycle. Each fails only if memory ran out. */
#pragma once

#include "analysis/replay_model.h"

/* A trace cannot tell latency from queueing. The cautious reading takes it for queueing, and the hopeful for latency.
 */
typedef enum { READING_CAUTIOUS, READING_HOPEFUL } ReplayReading;

/* All that the two readings share. Once for each recording. */
bool fit_recording(ReplayedCu *cu);
bool fit_reading(ReplayedCu *cu, ReplayReading reading);
