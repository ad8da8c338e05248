/* Adds cycles up by what is behind them. Behind a barrier is whatever the last wave to arrive was doing. */
#pragma once

#include "analysis/pieces.h"

typedef struct {
    Culprit culprit;
    int64_t cycles, through_barriers;
} Blame;

typedef VEC(Blame) Blames;

/* A stretch of time with one culprit. */
typedef struct {
    const Wave *wave; /* to which it falls */
    Wave *late;       /* the other wave for which that waits at a barrier, or NULL */
    int64_t start, stop;
    Culprit culprit;
} Span;

typedef VEC(Span) Spans;

/* A zeroed one can be freed. */
typedef struct {
    Blames *blames;
    IntMap numbers;        /* positions in `blames`, from 1 */
    uint32_t *last_number; /* by site */
    Spans delays;          /* barriers that have yet to be followed */
    Spans *spans;          /* if not NULL, it gets each span, and `blames` stays empty */
    bool failed;           /* memory ran out */
} Blaming;

/* False if memory ran out. */
bool blaming_start(Blaming *blaming, const Code *code, Blames *blames);
void blaming_free(Blaming *blaming);

/* NULL if memory ran out. */
Blame *blaming_find(Blaming *blaming, Culprit culprit);

/* Joins the span to the last one, if it continues that. */
void blaming_list(Blaming *blaming, Span span);

static inline void blame(Blaming *blaming, Span span) {
    if (UNLIKELY(blaming->spans)) {
        blaming_list(blaming, span);
        return;
    }
    Culprit culprit = span.culprit;
    uint32_t number = blaming->last_number[culprit.site];
    Blame *found = LIKELY(number && blaming->blames->items[number - 1].culprit.scope == culprit.scope)
                       ? &blaming->blames->items[number - 1]
                       : blaming_find(blaming, culprit);
    if (LIKELY(found)) {
        found->cycles += span.stop - span.start;
        found->through_barriers += span.late ? span.stop - span.start : 0;
    }
}

/* The culprit is the barrier, which keeps the cycles in which no late wave was there. */
static inline void blame_barrier(Blaming *blaming, Span delay) {
    if (!delay.late)
        blame(blaming, delay);
    else if (!vec_push(&blaming->delays, delay))
        blaming->failed = true;
}

/* Reads the late waves again, and leaves no delay. It also reports a lack of memory in any call before. */
bool blaming_follow_barriers(Blaming *blaming, Trace *trace, Cutter *cutter, sqtt_error *err);
/* By row of code, state and scope. */
void blames_sort(Blames *blames);
