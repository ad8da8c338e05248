/* Adds cycles up by what is behind them. Behind a barrier is whatever the last wave to arrive was doing. */
#pragma once

#include "analysis/pieces.h"

typedef struct {
    Culprit culprit;
    int64_t cycles, through_barriers;
} Blame;

typedef VEC(Blame) Blames;

/* Cycles in a barrier that has yet to be followed. */
typedef struct {
    Wave *late;
    int64_t start, stop;
    Culprit barrier; /* for those in which the late wave was not there */
} Delay;

/* A zeroed one can be freed. */
typedef struct {
    Blames *blames;
    IntMap numbers;        /* positions in `blames`, from 1 */
    uint32_t *last_number; /* by site */
    VEC(Delay) delays;
    bool failed; /* memory ran out */
} Blaming;

/* False if memory ran out. */
bool blaming_start(Blaming *blaming, const Code *code, Blames *blames);
void blaming_free(Blaming *blaming);

/* NULL if memory ran out. */
Blame *blaming_find(Blaming *blaming, Culprit culprit);

static inline void blame(Blaming *blaming, Culprit culprit, int64_t cycles, bool is_through_barrier) {
    uint32_t number = blaming->last_number[culprit.site];
    Blame *found = LIKELY(number && blaming->blames->items[number - 1].culprit.scope == culprit.scope)
                       ? &blaming->blames->items[number - 1]
                       : blaming_find(blaming, culprit);
    if (LIKELY(found)) {
        found->cycles += cycles;
        found->through_barriers += is_through_barrier ? cycles : 0;
    }
}

/* `late` is NULL if no other wave is to blame. */
static inline void blame_barrier(Blaming *blaming, Delay delay) {
    if (!delay.late)
        blame(blaming, delay.barrier, delay.stop - delay.start, false);
    else if (!vec_push(&blaming->delays, delay))
        blaming->failed = true;
}

/* Reads the late waves again, and leaves no delay. It also reports a lack of memory in any call before. */
bool blaming_follow_barriers(Blaming *blaming, Trace *trace, Cutter *cutter, sqtt_error *err);
/* By row of code, state and scope. */
void blames_sort(Blames *blames);
