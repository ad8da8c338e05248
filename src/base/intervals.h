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

/* Answers "how much of the set lies before this time", quickly when the times are near each other. */
typedef struct {
    const Intervals *set;
    size_t next;    /* the first interval that ends after the last time asked for */
    int64_t length; /* of those before it, from wherever the cursor began */
} Coverage;

/* Only differences between the answers of one cursor mean anything. */
Coverage coverage_from(const Intervals *set, int64_t time);

static inline int64_t coverage_before(Coverage *cursor, int64_t time) {
    const Interval *items = cursor->set->items;
    for (; cursor->next < cursor->set->count && items[cursor->next].stop <= time; cursor->next++)
        cursor->length += items[cursor->next].stop - items[cursor->next].start;
    for (; cursor->next && items[cursor->next - 1].stop > time; cursor->next--)
        cursor->length -= items[cursor->next - 1].stop - items[cursor->next - 1].start;
    return cursor->length + (cursor->next < cursor->set->count ? max_i64(0, time - items[cursor->next].start) : 0);
}
