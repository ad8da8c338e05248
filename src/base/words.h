/* A list of 32-bit words, such as a marker's payload. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/arena.h"

typedef struct {
    uint32_t count;
    uint32_t items[];
} Words;

/* NULL if memory ran out. */
static inline const Words *words_copy(Arena *arena, const uint32_t *items, uint32_t count) {
    Words *copy = arena_alloc(arena, sizeof(Words) + count * sizeof *items);
    if (copy) {
        copy->count = count;
        memcpy(copy->items, items, count * sizeof *items);
    }
    return copy;
}
