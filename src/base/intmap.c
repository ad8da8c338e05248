#include "base/intmap.h"

#include "base/vec.h"

static void place(IntMap *map, IntMapEntry entry) {
    size_t at = hash_integer(entry.key) & map->mask;
    while (map->entries[at].value && map->entries[at].key != entry.key)
        at = (at + 1) & map->mask;
    map->count += !map->entries[at].value;
    map->entries[at] = entry;
}

static bool grow(IntMap *map) {
    size_t size = map->entries ? 2 * (map->mask + 1) : 16;
    IntMap larger = {.entries = new_array(IntMapEntry, size), .mask = size - 1};
    if (!larger.entries)
        return false;
    for (size_t i = 0; map->entries && i <= map->mask; i++)
        if (map->entries[i].value)
            place(&larger, map->entries[i]);
    free(map->entries);
    *map = larger;
    return true;
}

/* A sparse map is quicker, until it outgrows the caches. */
static bool is_full(const IntMap *map) {
    enum { LARGEST_SPARSE = 1 << 18 };
    return map->count > map->mask / 3 * (map->mask < LARGEST_SPARSE ? 1 : 2);
}

bool intmap_put(IntMap *map, uint64_t key, uint64_t value) {
    if ((!map->entries || is_full(map)) && !grow(map))
        return false;
    place(map, (IntMapEntry){key, value});
    return true;
}

void intmap_clear(IntMap *map) {
    for (size_t i = 0; map->count && i <= map->mask; i++)
        map->entries[i] = (IntMapEntry){0};
    map->count = 0;
}

void intmap_free(IntMap *map) {
    free(map->entries);
    *map = (IntMap){0};
}
