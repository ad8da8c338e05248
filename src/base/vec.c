#include "base/vec.h"

#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

void *advise_large(void *block, size_t size) {
    enum { PAGE = 4096, LARGE = 8 << 20 };
    size_t before = (uintptr_t)block % PAGE;
    if (block && size >= LARGE)
        madvise((char *)block - before, size + before, MADV_HUGEPAGE);
    return block;
}

bool vec_grow(void *items_address, size_t *capacity, size_t needed, size_t item_size) {
    size_t larger = *capacity < 4 ? 8 : *capacity * 2;
    if (larger < needed)
        larger = needed;
    if (larger > SIZE_MAX / 2 / item_size)
        return false;
    void *items;
    memcpy(&items, items_address, sizeof items);
    items = advise_large(realloc(items, larger * item_size), larger * item_size);
    if (!items)
        return false;
    memcpy(items_address, &items, sizeof items);
    *capacity = larger;
    return true;
}
