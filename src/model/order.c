/* Sorting tables. */
#include "base/sort.h"
#include "model/transform.h"

static int by_text(const void *a, const void *b) {
    return text_compare(*(const Text *const *)a, *(const Text *const *)b);
}

/* Maps each text's id to its rank from 1, so that only distinct texts are compared. */
static bool rank_texts(const Cell *cells, size_t count, IntMap *ranks) {
    VEC(const Text *) texts = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        if (!is_missing(cells[i]) && !intmap_get(ranks, cells[i].text->id))
            ok = intmap_put(ranks, cells[i].text->id, 1) && vec_push(&texts, cells[i].text);
    vec_sort(&texts, by_text);
    for (size_t i = 0; ok && i < texts.count; i++)
        ok = intmap_put(ranks, texts.items[i]->id, i + 1);
    vec_free(&texts);
    return ok;
}

/* Equal cells get equal keys. */
static bool sort_keys_of(const Cell *cells, size_t count, ColumnType type, bool falling, uint64_t *keys) {
    IntMap ranks = {0};
    bool ok = type != TYPE_TEXT || rank_texts(cells, count, &ranks);
    for (size_t i = 0; ok && i < count; i++) {
        Cell cell = cells[i];
        uint64_t key = 0; /* no value has this key, so both forms below put missing cells last */
        if (!is_missing(cell) && type == TYPE_TEXT)
            key = intmap_get(&ranks, cell.text->id);
        else if (!is_missing(cell))
            key = type == TYPE_REAL && cell.integer < 0 ? ~(uint64_t)cell.integer : signed_key(cell.integer);
        keys[i] = falling ? ~key : key - 1;
    }
    intmap_free(&ranks);
    return ok;
}

static bool order_rows(const Table *table, const SortKey *keys, int key_count, uint32_t *rows) {
    size_t count = (size_t)table->row_count;
    Keyed *order = new_array(Keyed, count);
    uint64_t *ranks = new_array(uint64_t, count);
    bool ok = order && ranks;
    for (size_t i = 0; ok && i < count; i++)
        order[i].index = i;
    for (const SortKey *key = keys + key_count; ok && key-- > keys;) {
        ok = sort_keys_of(table->cells[key->column], count, table->columns[key->column].type, key->falling, ranks);
        for (size_t i = 0; ok && i < count; i++)
            order[i].key = ranks[order[i].index];
        ok = ok && sort_keyed(order, count);
    }
    for (size_t i = 0; ok && i < count; i++)
        rows[i] = (uint32_t)order[i].index;
    free(order);
    free(ranks);
    return ok;
}

/* Takes `rows`, and gives a stored table of the first of them in order. */
static Table *keep_first(Table *rows, const SortKey *keys, int key_count, size_t count, sqtt_error *err) {
    size_t row_count = (size_t)rows->row_count;
    uint32_t *order = row_count < UINT32_MAX ? new_array(uint32_t, row_count) : NULL;
    Table *first = NULL;
    if (order && order_rows(rows, keys, key_count, order))
        first = table_like(rows, err);
    else
        fail_memory(err);
    Batch whole = table_as_batch(rows);
    first = table_if(first, first && table_append(first, &whole, order, min_size(count, row_count), err));
    free(order);
    table_release(rows);
    return first;
}

Table *table_sort(Table *input, const SortKey *keys, int count, sqtt_error *err) {
    Table *stored = table_collect(input, err);
    return stored ? keep_first(stored, keys, count, SIZE_MAX, err) : NULL;
}

/* Lists the rows that do not come after `limit` by the first key alone. */
static size_t rows_within(const Batch *batch, SortKey key, ColumnType type, Cell limit, uint32_t *rows) {
    size_t count = 0;
    for (uint32_t row = 0; row < batch->count; row++) {
        Cell cell = batch->columns[key.column][row];
        rows[count] = row;
        count +=
            is_missing(limit) || (!is_missing(cell) && cell_compare(type, cell, limit) * (key.falling ? -1 : 1) <= 0);
    }
    return count;
}

Table *table_top(Table *input, const SortKey *keys, int count, int64_t rows, sqtt_error *err) {
    enum { SPARE_ROWS = 16 * BATCH_ROWS };
    if (!input->source)
        return keep_first(table_retain(input), keys, count, (size_t)rows, err);
    Table *best = table_like(input, err);
    Scan *scan = best ? scan_open(input, ALL_COLUMNS, NULL, err) : NULL;
    Cell limit = MISSING_CELL;
    Step step = scan ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && (step = scan_next(scan, err)) == STEP_MORE) {
        uint32_t taken[BATCH_ROWS];
        size_t taken_count = rows_within(&scan->batch, keys[0], input->columns[keys[0].column].type, limit, taken);
        if (!table_append(best, &scan->batch, taken, taken_count, err))
            step = STEP_FAILED;
        if (step == STEP_FAILED || (best->row_count - SPARE_ROWS) / 2 <= rows)
            continue;
        if (!(best = keep_first(best, keys, count, (size_t)rows, err)))
            step = STEP_FAILED;
        else if (rows)
            limit = best->cells[keys[0].column][rows - 1];
    }
    if (step == STEP_END)
        table_note_gaps(best, scan->gaps);
    scan_close(scan);
    return step == STEP_END ? keep_first(best, keys, count, (size_t)rows, err) : table_if(best, false);
}
