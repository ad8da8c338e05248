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
    int64_t bytes;

    /* The rest is only for a load from vector memory. */
    int64_t latency;             /* `latency_bound`, if the wait was held up by this load alone */
    int64_t in_flight;           /* the wave's earlier loads that no wait had retired at its issue */
    const CodeRow *gap_wait;     /* the last wait that retired a load, if no load came between that and this */
    int64_t gap;                 /* from the end of that wait to its issue */
    const CodeRow *counted_wait; /* one that left it in flight, if its own wait then drained it with no load between */
    int64_t counted_retired;     /* how many operations that one retired */
} Dependency;

/* A zeroed one is ready, once it has `has_stalls` and `wave_sizes`. */
typedef struct {
    bool has_stalls;
    const int *wave_sizes; /* see bytes_of_row */
    WaitTracker waits;
    VEC(Dependency) found;
} Dependencies;

/* Whether its executions are in `found`. */
static inline bool accesses_memory(const CodeRow *row) {
    return row->facts.unit < UNIT_VECTOR && row->facts.counters.joins;
}

static inline bool is_vector_load(const CodeRow *row) {
    return row->facts.unit == UNIT_MEMORY && row->facts.access == ACCESS_LOAD;
}

/* Replaces `found`. False if memory ran out. */
bool dependencies_follow(Dependencies *dependencies, const TracedWave *traced);
void dependencies_free(Dependencies *dependencies);
