#include "model/value_counts.h"

#include <math.h>

#include "base/vec.h"

enum { FEWEST_SETTLED = 4096 };

/* Numbers keep their order. */
static uint64_t key_of(ColumnType type, Cell value) {
    return type == TYPE_REAL && value.integer < 0 ? ~(uint64_t)value.integer : signed_key(value.integer);
}

static Cell value_of(ColumnType type, uint64_t key) {
    return integer_cell((int64_t)(type == TYPE_REAL && !(key >> 63) ? ~key : key ^ signed_key(0)));
}

bool value_counts_settle(ValueCounts *counts) {
    size_t kept = 0;
    if (!sort_keyed(counts->items, counts->count))
        return false;
    for (size_t i = 0; i < counts->count; i++) {
        if (kept && counts->items[kept - 1].key == counts->items[i].key)
            counts->items[kept - 1].index += counts->items[i].index;
        else
            counts->items[kept++] = counts->items[i];
    }
    counts->count = kept;
    return true;
}

bool value_counts_add(ValueCounts *counts, ColumnType type, Cell value) {
    if (UNLIKELY(counts->count == counts->capacity && counts->count >= FEWEST_SETTLED) &&
        !(value_counts_settle(counts) && vec_reserve(counts, 3 * counts->count)))
        return false;
    return vec_push(counts, (Keyed){key_of(type, value), 1});
}

static int by_text(const void *a, const void *b) {
    return text_compare(value_of(TYPE_TEXT, ((const Keyed *)a)->key).text,
                        value_of(TYPE_TEXT, ((const Keyed *)b)->key).text);
}

static Cell value_at(ValueCounts *counts, ColumnType type, size_t rank) {
    if (type == TYPE_TEXT)
        vec_sort(counts, by_text);
    const Keyed *item = counts->items;
    for (size_t seen = item->index; seen < rank; seen += item->index)
        item++;
    return value_of(type, item->key);
}

Cell value_counts_percentile(ValueCounts *counts, ColumnType type, double percent) {
    enum { MILLION = 1000000 };
    Wide whole = (Wide)100 * MILLION, count = 0;
    for (size_t i = 0; i < counts->count; i++)
        count += counts->items[i].index;
    return value_at(counts, type, (size_t)((llround(percent * MILLION) * count + whole - 1) / whole));
}
