#include "base/intervals.h"

static size_t end_of_run(const Intervals *set, size_t at) {
    if (at < set->count)
        while (++at < set->count && set->items[at].start >= set->items[at - 1].start)
            continue;
    return at;
}

/* Intervals come as a few sorted runs, one for each wave slot, so merging those is far faster than a general sort. */
static bool sort_by_start(Intervals *set) {
    Intervals merged = {0};
    while (end_of_run(set, 0) < set->count) {
        if (!vec_reserve(&merged, set->count)) {
            vec_free(&merged);
            return false;
        }
        const Interval *items = set->items;
        for (merged.count = 0; merged.count < set->count;) {
            size_t left = merged.count, middle = end_of_run(set, left), right = middle, end = end_of_run(set, middle);
            while (left < middle && right < end) {
                bool takes_right = items[right].start < items[left].start;
                merged.items[merged.count++] = items[takes_right ? right : left];
                right += takes_right;
                left += !takes_right;
            }
            while (merged.count < end)
                merged.items[merged.count++] = items[left < middle ? left++ : right++];
        }
        Intervals spare = *set;
        *set = merged;
        merged = spare;
    }
    vec_free(&merged);
    return true;
}

static bool join_runs(Intervals *set, bool queues) {
    if (!sort_by_start(set))
        return false;
    size_t last = 0;
    for (size_t i = 1; i < set->count; i++) {
        Interval next = set->items[i], *run = &set->items[last];
        if (next.start > run->stop)
            set->items[++last] = next;
        else
            run->stop = queues ? min_i64(run->stop + next.stop - next.start, MAX_CYCLE) : max_i64(run->stop, next.stop);
    }
    set->count = set->count ? last + 1 : 0;
    return true;
}

bool intervals_unite(Intervals *set) {
    return join_runs(set, false);
}

bool intervals_queue(Intervals *set) {
    return join_runs(set, true);
}

static bool intervals_union(Intervals *result, const Intervals *a, const Intervals *b) {
    result->count = 0;
    if (!vec_reserve(result, a->count + b->count))
        return false;
    Interval *last = NULL;
    for (size_t left = 0, right = 0; left < a->count || right < b->count;) {
        bool takes_left = right == b->count || (left < a->count && a->items[left].start <= b->items[right].start);
        Interval next = takes_left ? a->items[left++] : b->items[right++];
        if (last && next.start <= last->stop) {
            last->stop = max_i64(last->stop, next.stop);
        } else {
            last = &result->items[result->count++];
            *last = next;
        }
    }
    return true;
}

bool intervals_absorb(Intervals *set, const Intervals *other) {
    Intervals both = {0};
    if (!other->count)
        return true;
    if (!intervals_union(&both, set, other))
        return false;
    vec_free(set);
    *set = both;
    return true;
}

int64_t intervals_length(const Intervals *set) {
    int64_t length = 0;
    for (size_t i = 0; i < set->count; i++)
        length += set->items[i].stop - set->items[i].start;
    return length;
}

int64_t intervals_overlap(const Intervals *a, const Intervals *b) {
    Coverage cursor = coverage_from(b, INT64_MIN);
    int64_t overlap = 0;
    for (size_t i = 0; i < a->count; i++)
        overlap += coverage_between(&cursor, a->items[i].start, a->items[i].stop);
    return overlap;
}

Coverage coverage_from(const Intervals *set, int64_t time) {
    size_t low = 0;
    for (size_t span = set->count; span > 1; span -= span / 2)
        low += set->items[low + span / 2].stop <= time ? span / 2 : 0;
    return set->count ? (Coverage){set->items, set->items + set->count, set->items + low} : (Coverage){0};
}
