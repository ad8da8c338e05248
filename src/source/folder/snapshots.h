/* snapshots.json: the copies of source files that the profiler kept. */
#pragma once

#include "base/reading.h"

typedef struct {
    const Text *path; /* as in code.json */
    const Text *copy; /* its name in the trace folder */
} Snapshot;

typedef VEC(Snapshot) Snapshots;

bool snapshots_read(Snapshots *snapshots, const char *path, const Reading *reading);
