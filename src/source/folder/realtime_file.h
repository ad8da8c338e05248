/* realtime.json: the clock pairs of each engine. */
#pragma once

#include "base/reading.h"
#include "trace/index.h"

bool realtime_read(Realtime *realtime, const char *path, const Reading *reading);
