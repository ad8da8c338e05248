/* A row of work while it is being counted: first on one SIMD, then on its compute unit, then in all. */
#pragma once

#include "analysis/work_row.h"
#include "base/intervals.h"

typedef struct {
    uint64_t key;
    WorkRow row;
    unsigned unknown; /* a bit for each figure that an opcode did not say */
    Intervals held, loading, vector;
    VEC(int64_t) latencies;

    /* Of the last wave that was in it. */
    const Wave *wave;
    int64_t flops_before, bytes_before;
} WorkTally;

/* A zeroed list is empty. */
typedef struct {
    VEC(WorkTally *) list;
    IntMap by_key;
} WorkTallies;

/* For numbers from 0 on. Damaged times can be too large to add up; a figure that reaches the cap is not known. */
static inline int64_t add_capped(int64_t a, int64_t b) {
    return b > INT64_MAX - a ? INT64_MAX : a + b;
}

/* Adds it, with `naming` as its row, if it is new. NULL if memory ran out. */
WorkTally *work_tally(WorkTallies *tallies, uint64_t key, const WorkRow *naming);
/* Adds all of `part` but its vector intervals, which belong to one SIMD. False if memory ran out. */
bool work_tally_absorb(WorkTally *tally, const WorkTally *part);
/* With its median, and MISSING for what is not known. */
WorkRow work_tally_row(WorkTally *tally);
/* Leaves the list empty. */
void work_tallies_free(WorkTallies *tallies);
