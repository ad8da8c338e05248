/* The cells of one stored column. They never change once their table is built, so several tables can share them. */
#pragma once

#include "model/cell.h"

typedef struct {
    size_t references;
    Context *context;
    size_t charged_bytes;
    Cell *cells;
    size_t capacity;
    Arena words;
} ColumnData;

/* Each of these gives NULL or false if memory ran out. */
ColumnData *column_new(Context *context);
bool column_reserve(ColumnData *column, size_t capacity);
/* Replaces a list of words by the column's own copy of it. */
bool column_own_words(ColumnData *column, Cell *cell);

/* These two accept NULL. */
ColumnData *column_retain(ColumnData *column);
void column_release(ColumnData *column);
