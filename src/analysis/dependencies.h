/* Each memory operation that a wave executed, with the wait that retired it. */
#pragma once

#include "analysis/wait_counters.h"
#include "trace/wave_stream.h"

/* What concerns the wait is MISSING if none retired it. What needs its issue is MISSING if the trace has no stalls. */
typedef struct {
    const Wave *wave;
    const CodeRow *code, *wait;
    int64_t time, wait_time, issued, issue_end;
    int64_t cover;         /* from the end of its issue to the start of the wait */
    int64_t latency_bound; /* from its issue to the end of the wait */
    int64_t waited;        /* the wait's duration, for the one operation that is charged for it; 0 for the others */
    int64_t index, wait_index;
    int64_t is_certain; /* 0 if another operation may have returned in its place */
} Dependency;

/* A zeroed one is ready, once it has `has_stalls`. */
typedef struct {
    WaitTracker waits;
    bool has_stalls;
    VEC(Dependency) found;
} Dependencies;

/* Replaces `found`. False if memory ran out. */
bool dependencies_follow(Dependencies *dependencies, const TracedWave *traced);
void dependencies_free(Dependencies *dependencies);
