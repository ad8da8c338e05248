/* One value of a Table. Whatever its type, a cell is missing when `integer` is MISSING. */
#pragma once

#include "base/context.h"
#include "base/number.h"
#include "base/words.h"

typedef enum { TYPE_INTEGER, TYPE_REAL, TYPE_BOOLEAN, TYPE_TEXT, TYPE_WORDS, TYPE_COUNT } ColumnType;

extern const char *const TYPE_NAMES[TYPE_COUNT];

typedef union {
    int64_t integer; /* also a boolean */
    double real;
    const Text *text;
    const Words *words;
} Cell;

_Static_assert(sizeof(void *) == sizeof(int64_t), "cells are compared by their bits, so pointers must fill them");

#define MISSING_CELL ((Cell){.integer = MISSING})

static inline bool is_missing(Cell cell) {
    return cell.integer == MISSING;
}

static inline Cell integer_cell(int64_t value) {
    return (Cell){.integer = value};
}

static inline Cell text_cell(const Text *text) {
    return text ? (Cell){.text = text} : MISSING_CELL;
}

/* NaN is missing. Adding 0.0 turns -0.0, whose bits are those of MISSING, into 0.0. */
static inline Cell real_cell(double value) {
    return value == value ? (Cell){.real = value + 0.0} : MISSING_CELL;
}

static inline bool is_numeric(ColumnType type) {
    return type == TYPE_INTEGER || type == TYPE_REAL;
}

/* Neither may be missing, or a list of words. */
static inline int cell_compare(ColumnType type, Cell a, Cell b) {
    if (type == TYPE_TEXT)
        return a.text == b.text ? 0 : text_compare(a.text, b.text);
    return type == TYPE_REAL ? (a.real > b.real) - (a.real < b.real) : compare_i64(a.integer, b.integer);
}

/* For sums and products that must not overflow. */
__extension__ typedef __int128 Wide;
