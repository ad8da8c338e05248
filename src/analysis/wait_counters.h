/* Follows the hardware's wait counters through a wave, to tell which memory instructions each wait retired, and so
 * what it waited for. */
#pragma once

#include "trace/trace.h"

/* What an instruction's stall is put down to. The order is the priority for a SIMD whose waves differ. */
typedef enum {
    CAUSE_MEMORY_WAIT,
    CAUSE_LDS_WAIT,
    CAUSE_BARRIER,
    CAUSE_MEMORY_ISSUE,
    CAUSE_VALU,
    CAUSE_MATRIX,
    CAUSE_OTHER,
    CAUSE_ENDING,
    CAUSE_COUNT
} Cause;

extern const char *const CAUSE_NAMES[CAUSE_COUNT];

/* In the order in which one wait retires them. Before gfx12, LOAD is vmcnt, STORE vscnt and DS lgkmcnt. */
typedef enum {
    COUNTER_BVH,
    COUNTER_EXPORT,
    COUNTER_SAMPLE,
    COUNTER_SCALAR,
    COUNTER_STORE,
    COUNTER_LOAD,
    COUNTER_TENSOR,
    COUNTER_ASYNC,
    COUNTER_DS,
    COUNTER_COUNT
} Counter;

/* What a wait can retire, from the least likely to hold it up to the slowest. */
typedef enum { AWAITED_NOTHING, AWAITED_SCALAR, AWAITED_LDS, AWAITED_VECTOR } Awaited;

/* What one row of code does to the counters. The masks have a bit for each. */
typedef struct {
    uint16_t queues, unorders, waits_on;
    uint8_t repeats;
    bool is_flat, is_store;
    uint8_t limits[COUNTER_COUNT];
    uint8_t awaited;            /* an Awaited */
    bool has_effect, is_simple; /* the second: it joins one queue once, and does no more */
    Cause cause;                /* for a wait, when it retires nothing */
} CounterRule;

/* A memory instruction that was executed. */
typedef struct {
    int32_t row;
    uint32_t tag;
} Operation;

typedef VEC(Operation) Operations;

/* Scalar accesses, and on gfx9 flat ones, return in any order. A wait then retires either only what must have returned,
 * or what would have if they kept their order. */
typedef enum { RETIRE_SURELY, RETIRE_IN_ORDER } Retiring;

/* A zeroed tracker can be freed. */
typedef struct {
    CounterRule *rules; /* by row */
    Operations queues[COUNTER_COUNT], flat[2];
    uint16_t unordered;
    int32_t flat_lead[2]; /* of flat loads, and stores: how many more have left their vector queue than that of LDS */
    bool has_queued_flat;
    uint32_t tag;       /* the caller's, for the next operation */
    Operations retired; /* by the last instruction */
    Operation awaited;  /* if there are any: the newest, on the slowest counter */
    bool failed;        /* memory ran out */
} WaitTracker;

bool wait_tracker_start(WaitTracker *tracker, const Trace *trace, Retiring retiring);
void wait_tracker_begin_wave(WaitTracker *tracker);
void wait_tracker_free(WaitTracker *tracker);

Cause wait_tracker_apply(WaitTracker *tracker, int32_t row);

/* Every instruction of a wave must pass through this, in order. */
static inline Cause wait_tracker_step(WaitTracker *tracker, const Instruction *instruction) {
    tracker->retired.count = 0;
    if (UNLIKELY(instruction->row < 0))
        return CAUSE_OTHER;
    const CounterRule *rule = &tracker->rules[instruction->row];
    if (!rule->has_effect)
        return rule->cause;
    if (!rule->is_simple)
        return wait_tracker_apply(tracker, instruction->row);
    Operations *queue = &tracker->queues[__builtin_ctz(rule->queues)];
    if (UNLIKELY(!vec_push(queue, (Operation){instruction->row, tracker->tag})))
        tracker->failed = true;
    return rule->cause;
}
