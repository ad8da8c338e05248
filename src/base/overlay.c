#include "base/overlay.h"

enum { MOST_SETS = 8 };

/* The edges of a set are the start and the stop of each interval in turn. */
static inline int64_t edge_of(const Intervals *set, size_t number) {
    if (number == 2 * set->count)
        return INT64_MAX;
    return number % 2 ? set->items[number / 2].stop : set->items[number / 2].start;
}

bool overlay_build(Overlay *overlay, const Intervals *sets, int count) {
    size_t passed[MOST_SETS] = {0}, most = 2;
    int64_t edges[MOST_SETS];
    for (int set = 0; set < count; set++) {
        most += 2 * sets[set].count;
        edges[set] = edge_of(&sets[set], 0);
    }
    if (!vec_reserve(&overlay->starts, most) || !vec_reserve(&overlay->sets, most))
        return false;
    size_t pieces = 0;
    unsigned covering = 0;
    for (int64_t time = INT64_MIN, next; time < INT64_MAX; time = next) {
        next = INT64_MAX;
        for (int set = 0; set < count; set++) {
            if (edges[set] == time) {
                covering ^= 1U << set;
                edges[set] = edge_of(&sets[set], ++passed[set]);
            }
            next = min_i64(next, edges[set]);
        }
        overlay->starts.items[pieces] = time;
        overlay->sets.items[pieces++] = (uint8_t)covering;
    }
    overlay->starts.items[pieces] = INT64_MAX;
    overlay->starts.count = overlay->sets.count = pieces;
    return true;
}

void overlay_free(Overlay *overlay) {
    vec_free(&overlay->starts);
    vec_free(&overlay->sets);
}

size_t overlay_find(const Overlay *overlay, int64_t time) {
    size_t low = 0;
    for (size_t span = overlay->starts.count; span > 1; span -= span / 2)
        low += overlay->starts.items[low + span / 2] <= time ? span / 2 : 0;
    return low;
}
