#include "trace/index.h"

enum { USUAL_FREQUENCY = 100000000 };

static int by_engine_and_cycle(const void *left, const void *right) {
    const ClockPair *a = left, *b = right;
    return a->se != b->se         ? compare_i64(a->se, b->se)
           : a->cycle != b->cycle ? compare_i64(a->cycle, b->cycle)
                                  : compare_i64(a->ticks, b->ticks);
}

/* A pair on which either clock stands still or runs backwards gives no rate. */
static void keep_rising_pairs(Realtime *realtime) {
    vec_sort(&realtime->pairs, by_engine_and_cycle);
    size_t kept = 0;
    for (size_t i = 0; i < realtime->pairs.count; i++) {
        ClockPair pair = realtime->pairs.items[i];
        const ClockPair *last = kept ? &realtime->pairs.items[kept - 1] : NULL;
        if (!last || last->se != pair.se || (pair.cycle > last->cycle && pair.ticks > last->ticks))
            realtime->pairs.items[kept++] = pair;
    }
    realtime->pairs.count = kept;
}

void realtime_finish(Realtime *realtime, const char *origin, Tally *tally) {
    keep_rising_pairs(realtime);
    if (!realtime->frequency && realtime->pairs.count)
        tally_add(tally, DIAGNOSTIC_ASSUMED_FREQUENCY, "%s", origin);
    realtime->frequency = realtime->frequency ? realtime->frequency : USUAL_FREQUENCY;
}
