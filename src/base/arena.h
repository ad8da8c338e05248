/* Many small allocations that never move and are freed together. A zeroed arena is empty. */
#pragma once

#include <stddef.h>

typedef struct ArenaBlock ArenaBlock;

typedef struct {
    ArenaBlock *newest;
    size_t used;
} Arena;

/* Uninitialised, aligned to 8 bytes; NULL on failure. */
void *arena_alloc(Arena *arena, size_t size);
char *arena_copy_string(Arena *arena, const char *bytes, size_t length);
void arena_free(Arena *arena);
