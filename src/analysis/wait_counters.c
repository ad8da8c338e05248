#include "analysis/wait_counters.h"

/* Vector memory comes before LDS and scalar memory. */
static const int SLOWNESS[COUNTER_COUNT] = {
    [COUNTER_EXPORT] = 0, [COUNTER_SCALAR] = 1, [COUNTER_DS] = 2,     [COUNTER_STORE] = 3, [COUNTER_BVH] = 4,
    [COUNTER_SAMPLE] = 4, [COUNTER_LOAD] = 4,   [COUNTER_TENSOR] = 4, [COUNTER_ASYNC] = 4};

void wait_tracker_begin_wave(WaitTracker *tracker, const CodeRow *rows) {
    tracker->rows = rows;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        tracker->queues[counter].count = 0;
    tracker->unordered = 0;
    tracker->flat_lead[0] = tracker->flat_lead[1] = 0;
}

void wait_tracker_free(WaitTracker *tracker) {
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        vec_free(&tracker->queues[counter]);
    vec_free(&tracker->retired);
    *tracker = (WaitTracker){0};
}

/* Whether this is the first of its queues that the operation leaves. */
static bool leaves_first(WaitTracker *tracker, Pending operation, Counter counter) {
    const Facts *facts = &tracker->rows[operation.row].facts;
    if (LIKELY(facts->class_id != CLASS_FLAT))
        return true;
    int direction = counter == COUNTER_DS ? -1 : 1;
    return (tracker->flat_lead[facts->counters.joins >> COUNTER_STORE & 1] += direction) * direction > 0;
}

static void retire(WaitTracker *tracker, Counter counter, size_t count) {
    PendingList *queue = &tracker->queues[counter], *retired = &tracker->retired;
    if (UNLIKELY(!vec_reserve(retired, retired->count + count))) {
        tracker->failed = true;
        return;
    }
    for (size_t i = 0; i < count; i++)
        if (leaves_first(tracker, queue->items[i], counter))
            retired->items[retired->count++] = queue->items[i];
    queue->count -= count;
    if (queue->count)
        memmove(queue->items, queue->items + count, queue->count * sizeof *queue->items);
}

static void wait_on(WaitTracker *tracker, const CounterFacts *wait) {
    int slowest = 0;
    for (unsigned rest = wait->waits_on; rest; rest &= rest - 1) {
        Counter counter = (Counter)__builtin_ctz(rest);
        const PendingList *queue = &tracker->queues[counter];
        if (!wait->limits[counter])
            tracker->unordered &= (uint16_t) ~(1U << counter);
        if (queue->count <= wait->limits[counter])
            continue;
        size_t count = queue->count - wait->limits[counter];
        if (SLOWNESS[counter] >= slowest) {
            tracker->awaited = queue->items[count - 1];
            tracker->has_awaited = true;
            slowest = SLOWNESS[counter];
        }
        retire(tracker, counter, count);
    }
    tracker->uncertain = tracker->unordered & wait->waits_on;
}

void wait_tracker_apply(WaitTracker *tracker, int32_t row) {
    const CounterFacts *facts = &tracker->rows[row].facts.counters;
    if (facts->returns_out_of_order)
        tracker->unordered |= facts->joins;
    for (unsigned rest = facts->joins; rest; rest &= rest - 1)
        for (int i = 0; i <= facts->counts_twice; i++)
            tracker->failed |= !vec_push(&tracker->queues[__builtin_ctz(rest)], (Pending){row, tracker->tag});
    if (facts->waits_on)
        wait_on(tracker, facts);
}
