/* Follows the hardware's wait counters through a wave, to tell which memory instructions each wait retired.
 *
 * Operations are taken to return in the order of their issue, so that every wait has something behind it. Scalar
 * accesses, and on gfx9 flat ones, need not: a wait for a count above 0 is then not certain. */
#pragma once

#include "analysis/causes.h"
#include "trace/trace.h"

/* A memory instruction that was executed. */
typedef struct {
    int32_t row;
    uint32_t tag; /* the caller's */
} Pending;

typedef VEC(Pending) PendingList;

/* What one counter has pending, oldest first: a part of `space` that moves on through it. */
typedef struct {
    Pending *first, *end;
    Pending *space, *space_end;
} CounterQueue;

/* A zeroed tracker can begin a wave, or be freed. */
typedef struct {
    const CodeRow *rows;
    CounterQueue queues[COUNTER_COUNT];
    uint16_t unordered;   /* a bit for each counter whose operations may have overtaken each other */
    int32_t flat_lead[2]; /* of flat loads, and stores: how many more have left their vector queue than that of LDS */
    uint32_t tag;         /* for the next operation */
    bool lists_retired;   /* set by the caller */
    bool failed;          /* memory ran out */

    /* What the last instruction retired. A flat access is in two queues, and is listed when it leaves the first. */
    PendingList retired; /* if it lists them */
    bool has_awaited;
    Pending awaited;    /* the newest, on the slowest counter */
    uint16_t uncertain; /* the counters that it waited on, but whose operations need not have returned in order */
} WaitTracker;

void wait_tracker_begin_wave(WaitTracker *tracker, const CodeRow *rows);
void wait_tracker_free(WaitTracker *tracker);
/* False if memory ran out. */
bool queue_make_room(CounterQueue *queue);

/* The two halves of a step, for a loop that tells them apart by the row's traits. */
void wait_tracker_wait(WaitTracker *tracker, const CounterFacts *wait);

static inline void wait_tracker_join(WaitTracker *tracker, const CounterFacts *facts, Pending operation) {
    if (UNLIKELY(facts->returns_out_of_order))
        tracker->unordered |= facts->joins;
    unsigned rest = facts->joins;
    do {
        CounterQueue *queue = &tracker->queues[__builtin_ctz(rest)];
        if (UNLIKELY(queue->space_end - queue->end < 2) && !queue_make_room(queue)) {
            tracker->failed = true;
            return;
        }
        *queue->end++ = operation;
        if (UNLIKELY(facts->counts_twice))
            *queue->end++ = operation;
    } while (UNLIKELY(rest &= rest - 1));
}

/* Every instruction of a wave must pass through this, in order. */
static inline void wait_tracker_step(WaitTracker *tracker, int32_t row) {
    tracker->retired.count = 0;
    tracker->has_awaited = false;
    if (UNLIKELY(row < 0))
        return;
    const CounterFacts *facts = &tracker->rows[row].facts.counters;
    if (facts->joins)
        wait_tracker_join(tracker, facts, (Pending){row, tracker->tag});
    if (facts->waits_on)
        wait_tracker_wait(tracker, facts);
}

/* The same; and gives the cause of the time for which the instruction held its wave up. */
static inline Cause wait_tracker_cause(WaitTracker *tracker, int32_t row) {
    wait_tracker_step(tracker, row);
    if (UNLIKELY(row < 0))
        return CAUSE_UNKNOWN;
    if (tracker->has_awaited)
        return cause_of(tracker->rows[tracker->awaited.row].facts.unit, STATE_WAIT);
    return cause_of(tracker->rows[row].facts.unit, blocked_state(&tracker->rows[row].facts));
}

/* Whether an operation that the last instruction retired must have returned by its end. */
static inline bool is_surely_retired(const WaitTracker *tracker, Pending operation) {
    return !(tracker->rows[operation.row].facts.counters.joins & tracker->uncertain);
}
