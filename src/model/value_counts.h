/* How often each value of a column has come. It takes room for the distinct ones, and not for every row. */
#pragma once

#include "base/sort.h"
#include "model/cell.h"

/* A zeroed one is empty. */
typedef struct {
    Keyed *items; /* a value's key, and its count */
    size_t count, capacity;
} ValueCounts;

/* These give false if memory ran out. */
bool value_counts_make_room(ValueCounts *counts);
/* Leaves one item for each value. */
bool value_counts_settle(ValueCounts *counts);
/* Once settled, and if there are any: the least value that at least `percent` of the values do not exceed. */
Cell value_counts_percentile(ValueCounts *counts, ColumnType type, double percent);

/* False if memory ran out. */
static inline bool value_counts_add(ValueCounts *counts, ColumnType type, Cell value) {
    if (UNLIKELY(counts->count == counts->capacity) && !value_counts_make_room(counts))
        return false;
    /* Numbers keep their order. */
    uint64_t key = type == TYPE_REAL && value.integer < 0 ? ~(uint64_t)value.integer : signed_key(value.integer);
    counts->items[counts->count++] = (Keyed){key, 1};
    return true;
}
