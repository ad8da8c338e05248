/* A hash map from 64-bit keys to non-zero 64-bit values. A zeroed map is empty. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t key, value;
} IntMapEntry;

typedef struct {
    IntMapEntry *entries;
    size_t count, mask;
} IntMap;

static inline uint64_t hash_integer(uint64_t key) {
    __extension__ unsigned __int128 product = (unsigned __int128)key * UINT64_C(0x9E3779B97F4A7C15);
    return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

/* 0 when the key is absent. */
static inline uint64_t intmap_get(const IntMap *map, uint64_t key) {
    if (!map->entries)
        return 0;
    size_t at = hash_integer(key) & map->mask;
    while (map->entries[at].key != key && map->entries[at].value)
        at = (at + 1) & map->mask;
    return map->entries[at].value;
}

bool intmap_put(IntMap *map, uint64_t key, uint64_t value);
/* Empties it, and keeps its room. */
void intmap_clear(IntMap *map);
void intmap_free(IntMap *map);

static inline void *intmap_get_pointer(const IntMap *map, uint64_t key) {
    return (void *)(uintptr_t)intmap_get(map, key);
}

static inline bool intmap_put_pointer(IntMap *map, uint64_t key, const void *pointer) {
    return intmap_put(map, key, (uintptr_t)pointer);
}
