/* Each memory operation that a wave executed, with the wait that retired it. */
#pragma once

#include "analysis/wait_counters.h"
#include "trace/wave_stream.h"

/* What concerns the wait is MISSING if none retired it. What needs its issue is MISSING if the trace has no stalls. */
typedef struct {
    const Wave *wave;
    const CodeRow *code, *wait;
    int64_t time, wait_time, issued;
    int64_t cover;         /* from the end of its issue to the start of the wait */
    int64_t latency_bound; /* from its issue to the end of the wait */
    int64_t waited;        /* the wait's duration, for the one operation that is charged for it; 0 for the others */
    int64_t index, wait_index;
} Dependency;

/* A zeroed one can be started, or freed. */
typedef struct {
    WaitTracker waits;
    bool has_stalls;
    VEC(Dependency) found;
} Dependencies;

/* Both give false if memory ran out. The second replaces `found`. */
bool dependencies_start(Dependencies *dependencies, const Trace *trace);
bool dependencies_follow(Dependencies *dependencies, const TracedWave *traced);
void dependencies_free(Dependencies *dependencies);
