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
bool value_counts_add(ValueCounts *counts, ColumnType type, Cell value);
/* Leaves one item for each value. */
bool value_counts_settle(ValueCounts *counts);
/* Once settled, and if there are any: the least value that at least `percent` of the values do not exceed. */
Cell value_counts_percentile(ValueCounts *counts, ColumnType type, double percent);
