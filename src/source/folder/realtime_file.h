/* realtime.json: instants at which each engine's cycle count and the reference clock were both read. */
#pragma once

#include "base/reading.h"

typedef struct {
    int64_t se, cycle, ticks;
} ClockPair;

typedef struct {
    VEC(ClockPair) pairs; /* by engine, then by strictly rising cycle */
    int64_t frequency;    /* of the reference clock, in Hz */
} Realtime;

bool realtime_read(Realtime *realtime, const char *path, const Reading *reading);
void realtime_clear(Realtime *realtime);
