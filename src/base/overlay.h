/* Up to eight sets of intervals laid over each other: time, cut wherever one of them begins or ends. It answers for any
 * union of the sets, in less room than the unions would take. A zeroed overlay can be built and freed. */
#pragma once

#include "base/intervals.h"

typedef struct {
    VEC(int64_t) starts; /* of the pieces, from INT64_MIN; the last, INT64_MAX, only ends the one before */
    VEC(uint8_t) sets;   /* a bit for each set that covers the piece */
} Overlay;

/* The sets must be united. False if memory ran out. */
bool overlay_build(Overlay *overlay, const Intervals *sets, int count);
void overlay_free(Overlay *overlay);

/* The piece that holds a time. */
size_t overlay_find(const Overlay *overlay, int64_t time);

/* The same, quickly if it is near that piece. */
static inline size_t overlay_move(const Overlay *overlay, size_t piece, int64_t time) {
    const int64_t *starts = overlay->starts.items;
    while (starts[piece + 1] <= time)
        piece++;
    while (UNLIKELY(starts[piece] > time))
        piece--;
    return piece;
}

/* How much of the time from `start`, which `piece` holds, to `stop` is covered by any of the chosen sets. */
static inline int64_t overlay_cover(const Overlay *overlay, size_t piece, int64_t start, int64_t stop,
                                    unsigned chosen) {
    int64_t length = 0;
    for (; start < stop; piece++) {
        int64_t end = min_i64(overlay->starts.items[piece + 1], stop);
        length += overlay->sets.items[piece] & chosen ? end - start : 0;
        start = end;
    }
    return length;
}
