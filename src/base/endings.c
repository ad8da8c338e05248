#include "base/endings.h"

#include "base/files.h"
#include "base/number.h"

typedef struct {
    const char *path;
    size_t length, index;
} Ending;

static size_t shared_tail(const Ending *a, const Ending *b) {
    size_t shared = 0, most = min_size(a->length, b->length);
    while (shared < most && a->path[a->length - 1 - shared] == b->path[b->length - 1 - shared])
        shared++;
    return shared;
}

/* Reads backwards, with the start of a path ranking just below '/', so that equal components stay adjacent. */
static int rank_from_end(const Ending *ending, size_t position) {
    return position == ending->length ? 2 * '/' - 1 : 2 * (unsigned char)ending->path[ending->length - 1 - position];
}

static int by_tail(const void *a, const void *b) {
    size_t shared = shared_tail(a, b);
    return rank_from_end(a, shared) - rank_from_end(b, shared);
}

/* The length of the shortest ending of `own` that is not also an ending of `other`. */
static size_t distinguishing_length(const Ending *own, const Ending *other) {
    size_t shared = shared_tail(own, other), length = shared;
    if (shared == other->length && rank_from_end(own, length) == 2 * '/')
        length++;
    while (length < own->length && rank_from_end(own, length) != 2 * '/')
        length++;
    return length;
}

bool shortest_unique_endings(const char *const *paths, size_t count, const char **endings) {
    Ending *sorted = new_array(Ending, count);
    if (!sorted)
        return false;
    for (size_t i = 0; i < count; i++)
        sorted[i] = (Ending){paths[i], strlen(paths[i]), i};
    qsort(sorted, count, sizeof *sorted, by_tail);
    for (size_t i = 0; i < count; i++) {
        const Ending *own = &sorted[i];
        size_t length = strlen(path_base_name(own->path));
        for (size_t other = i ? i - 1 : 1; other <= i + 1 && other < count; other++) {
            size_t needed = other == i ? 0 : distinguishing_length(own, &sorted[other]);
            length = needed > length ? needed : length;
        }
        endings[own->index] = own->path + own->length - length;
    }
    free(sorted);
    return true;
}
