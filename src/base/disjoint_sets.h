/* Sets of the numbers from 0, in an array with a place for each. A set is known by its least member. */
#pragma once

#include <stddef.h>
#include <stdint.h>

static inline void sets_start(int32_t *sets, size_t count) {
    for (size_t i = 0; i < count; i++)
        sets[i] = (int32_t)i;
}

static inline int32_t sets_find(int32_t *sets, int32_t member) {
    while (sets[member] != member)
        member = sets[member] = sets[sets[member]];
    return member;
}

static inline void sets_join(int32_t *sets, int32_t a, int32_t b) {
    a = sets_find(sets, a);
    b = sets_find(sets, b);
    sets[a > b ? a : b] = a > b ? b : a;
}
