#include "base/arena.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"

/* Blocks grow, since there are many small arenas. */
enum { FIRST_BLOCK = 1024, LARGEST_BLOCK = 64 * 1024 };

struct ArenaBlock {
    ArenaBlock *older;
    size_t size;
    char bytes[];
};

void *arena_alloc(Arena *arena, size_t size) {
    size = (size + 7) & ~(size_t)7;
    if (!arena->newest || arena->newest->size - arena->used < size) {
        size_t usual = arena->newest ? min_size(4 * arena->newest->size, LARGEST_BLOCK) : FIRST_BLOCK;
        size_t block_size = size > usual ? size : usual;
        ArenaBlock *block = malloc(sizeof *block + block_size);
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->size = block_size;
        *arena = (Arena){.newest = block};
    }
    arena->used += size;
    return arena->newest->bytes + arena->used - size;
}

char *arena_copy_string(Arena *arena, const char *bytes, size_t length) {
    char *copy = arena_alloc(arena, length + 1);
    if (copy) {
        memcpy(copy, bytes, length);
        copy[length] = '\0';
    }
    return copy;
}

void arena_free(Arena *arena) {
    while (arena->newest) {
        ArenaBlock *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->used = 0;
}
