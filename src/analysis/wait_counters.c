#include "analysis/wait_counters.h"

/* Vector memory comes before LDS and scalar memory. */
static const int SLOWNESS[COUNTER_COUNT] = {
    [COUNTER_EXPORT] = 0, [COUNTER_SCALAR] = 1, [COUNTER_DS] = 2,     [COUNTER_STORE] = 3, [COUNTER_BVH] = 4,
    [COUNTER_SAMPLE] = 4, [COUNTER_LOAD] = 4,   [COUNTER_TENSOR] = 4, [COUNTER_ASYNC] = 4};

void wait_tracker_begin_wave(WaitTracker *tracker, const CodeRow *rows) {
    tracker->rows = rows;
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        tracker->queues[counter].first = tracker->queues[counter].end = tracker->queues[counter].space;
    tracker->unordered = 0;
    tracker->flat_lead[0] = tracker->flat_lead[1] = 0;
}

void wait_tracker_free(WaitTracker *tracker) {
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        free(tracker->queues[counter].space);
    vec_free(&tracker->retired);
    *tracker = (WaitTracker){0};
}

bool queue_make_room(CounterQueue *queue) {
    enum { LEAST_ROOM = 256 };
    size_t count = (size_t)(queue->end - queue->first), size = (size_t)(queue->space_end - queue->space);
    if (count)
        memmove(queue->space, queue->first, count * sizeof *queue->space);
    bool ok = size >= 2 * count + LEAST_ROOM ||
              vec_grow((void *)&queue->space, &size, 2 * count + LEAST_ROOM, sizeof *queue->space);
    if (queue->space)
        *queue = (CounterQueue){queue->space, queue->space + count, queue->space, queue->space + size};
    return ok;
}

/* Whether this is the first of its queues that the operation leaves. */
static bool leaves_first(WaitTracker *tracker, Pending operation, Counter counter) {
    const Facts *facts = &tracker->rows[operation.row].facts;
    if (LIKELY(facts->class_id != CLASS_FLAT))
        return true;
    int direction = counter == COUNTER_DS ? -1 : 1;
    return (tracker->flat_lead[facts->counters.joins >> COUNTER_STORE & 1] += direction) * direction > 0;
}

static void list_retired(WaitTracker *tracker, Counter counter, const Pending *first, const Pending *end) {
    PendingList *retired = &tracker->retired;
    if (UNLIKELY(!vec_reserve(retired, retired->count + (size_t)(end - first)))) {
        tracker->failed = true;
        return;
    }
    Pending *next = retired->items + retired->count;
    for (; first < end; first++)
        if (leaves_first(tracker, *first, counter))
            *next++ = *first;
    retired->count = (size_t)(next - retired->items);
}

void wait_tracker_wait(WaitTracker *tracker, const CounterFacts *wait) {
    int slowest = 0;
    tracker->retired.count = 0;
    tracker->has_awaited = false;
    for (unsigned rest = wait->waits_on; rest; rest &= rest - 1) {
        Counter counter = (Counter)__builtin_ctz(rest);
        CounterQueue *queue = &tracker->queues[counter];
        if (!wait->limits[counter])
            tracker->unordered &= (uint16_t) ~(1U << counter);
        if (queue->end - queue->first <= wait->limits[counter])
            continue;
        const Pending *first = queue->first;
        queue->first = queue->end - wait->limits[counter];
        if (SLOWNESS[counter] >= slowest) {
            tracker->awaited = queue->first[-1];
            tracker->has_awaited = true;
            slowest = SLOWNESS[counter];
        }
        if (tracker->lists_retired)
            list_retired(tracker, counter, first, queue->first);
    }
    tracker->uncertain = tracker->unordered & wait->waits_on;
}
