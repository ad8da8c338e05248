#include "model/column.h"

ColumnData *column_new(Context *context) {
    ColumnData *column = new_zeroed(ColumnData);
    if (column)
        column->context = context_retain(context);
    return column_retain(column);
}

static bool charge(ColumnData *column, size_t bytes) {
    if (!context_charge(column->context, bytes))
        return false;
    column->charged_bytes += bytes;
    return true;
}

bool column_reserve(ColumnData *column, size_t capacity) {
    if (capacity <= column->capacity)
        return true;
    if (!charge(column, (capacity - column->capacity) * sizeof(Cell)))
        return false;
    Cell *cells = advise_large(realloc(column->cells, capacity * sizeof(Cell)), capacity * sizeof(Cell));
    if (!cells)
        return false;
    column->cells = cells;
    column->capacity = capacity;
    return true;
}

bool column_own_words(ColumnData *column, Cell *cell) {
    const Words *words = cell->words;
    if (!charge(column, sizeof *words + words->count * sizeof *words->items))
        return false;
    cell->words = words_copy(&column->words, words->items, words->count);
    return cell->words != NULL;
}

ColumnData *column_retain(ColumnData *column) {
    if (column)
        column->references++;
    return column;
}

void column_release(ColumnData *column) {
    if (!column || --column->references)
        return;
    free(column->cells);
    arena_free(&column->words);
    context_refund(column->context, column->charged_bytes);
    context_release(column->context);
    free(column);
}
