#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS, FEW = 48 };

static void insertion_sort(Keyed *items, size_t count) {
    for (size_t i = 1; i < count; i++) {
        Keyed item = items[i];
        size_t at = i;
        for (; at && items[at - 1].key > item.key; at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

static void distribute(const Keyed *from, Keyed *to, size_t count, int shift) {
    size_t next[DIGITS] = {0};
    for (size_t i = 0; i < count; i++)
        next[from[i].key >> shift & (DIGITS - 1)]++;
    for (size_t digit = 0, before = 0; digit < DIGITS; digit++) {
        size_t size = next[digit];
        next[digit] = before;
        before += size;
    }
    for (size_t i = 0; i < count; i++)
        to[next[from[i].key >> shift & (DIGITS - 1)]++] = from[i];
}

bool sort_keyed(Keyed *items, size_t count) {
    if (count <= FEW) {
        insertion_sort(items, count);
        return true;
    }
    uint64_t varying = 0;
    bool sorted = true;
    for (size_t i = 1; i < count; i++) {
        varying |= items[i].key ^ items[0].key;
        sorted &= items[i - 1].key <= items[i].key;
    }
    if (sorted)
        return true;
    Keyed *spare = malloc(count * sizeof *spare);
    if (!spare)
        return false;
    Keyed *from = items, *to = spare;
    while (varying) {
        int shift = __builtin_ctzll(varying);
        distribute(from, to, count, shift);
        varying &= ~((uint64_t)(DIGITS - 1) << shift);
        Keyed *filled = to;
        to = from;
        from = filled;
    }
    if (from != items)
        memcpy(items, from, count * sizeof *items);
    free(spare);
    return true;
}
