#include "model/value_counts.h"

#include <math.h>

#include "base/vec.h"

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

bool value_counts_make_room(ValueCounts *counts) {
    enum { FEWEST_SETTLED = 4096 };
    if (counts->count < FEWEST_SETTLED)
        return vec_reserve(counts, counts->count + 1);
    return value_counts_settle(counts) && vec_reserve(counts, 3 * counts->count);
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
