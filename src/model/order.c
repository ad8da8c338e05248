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

Table *table_sort(Table *input, const SortKey *keys, int count, sqtt_error *err) {
    Table *stored = table_collect(input, err);
    if (!stored)
        return NULL;
    size_t row_count = (size_t)stored->row_count;
    uint32_t *rows = row_count < UINT32_MAX ? new_array(uint32_t, row_count) : NULL;
    bool ordered = (rows && order_rows(stored, keys, count, rows)) || fail_memory(err);
    Table *sorted = ordered ? table_like(stored, err) : NULL;
    Batch whole = table_as_batch(stored);
    sorted = table_if(sorted, sorted && table_append(sorted, &whole, rows, row_count, err));
    free(rows);
    table_release(stored);
    return sorted;
}
