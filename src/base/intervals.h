/* Sets of half-open intervals of time, from 0 on. A zeroed set is empty. */
#pragma once

#include "base/number.h"
#include "base/vec.h"

typedef struct {
    int64_t start, stop;
} Interval;

typedef VEC(Interval) Intervals;

/* Adding needs no order, but is cheapest in order. A set must be united before it is measured or combined. */
static inline bool intervals_add(Intervals *set, int64_t start, int64_t stop) {
    if (set->count && vec_last(set)->stop == start && stop > start) {
        vec_last(set)->stop = stop;
        return true;
    }
    return stop <= start || vec_push(set, (Interval){start, stop});
}

/* Each of these gives false if memory ran out. */

/* Makes the intervals sorted and disjoint. */
bool intervals_unite(Intervals *set);
/* The same, as a queue would: an interval that starts within a run lengthens it by its whole length. */
bool intervals_queue(Intervals *set);
/* Adds a united set to another. */
bool intervals_absorb(Intervals *set, const Intervals *other);

int64_t intervals_length(const Intervals *set);
int64_t intervals_overlap(const Intervals *a, const Intervals *b);

/* Answers "how much of a united set lies between these times", quickly when each question is near the last. */
typedef struct {
    const Interval *first, *end;
    const Interval *next; /* the first that ends after the last start asked for */
} Coverage;

Coverage coverage_from(const Intervals *set, int64_t time);

static inline int64_t coverage_between(Coverage *cursor, int64_t start, int64_t stop) {
    const Interval *at = cursor->next;
    while (at != cursor->end && at->stop <= start)
        at++;
    while (UNLIKELY(at != cursor->first && at[-1].stop > start))
        at--;
    cursor->next = at;
    int64_t length = 0;
    for (; at != cursor->end && at->start < stop; at++)
        length += min_i64(at->stop, stop) - max_i64(at->start, start);
    return length;
}
