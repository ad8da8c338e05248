#include "model/keys.h"

static inline bool row_has_key(const KeySet *set, const Batch *batch, const int *columns, size_t row, uint64_t number) {
    const Cell *key = set->cells.items + number * (size_t)set->width;
    for (int i = 0; i < set->width; i++)
        if (key[i].integer != batch->columns[columns[i]][row].integer)
            return false;
    return true;
}

static bool add_key(KeySet *set, const Batch *batch, const int *columns, size_t row, uint64_t hash) {
    for (int i = 0; i < set->width; i++)
        if (!vec_push(&set->cells, batch->columns[columns[i]][row]))
            return false;
    return set->count < NO_KEY - 1 && intmap_put(&set->numbers, hash, ++set->count);
}

/* Column by column, so that no row waits for its last multiplication. */
static void hash_rows(const KeySet *set, const Batch *batch, const int *columns, size_t first, uint64_t *hashes) {
    size_t count = min_size(batch->count - first, BATCH_ROWS);
    memset(hashes, 0, count * sizeof *hashes);
    for (int i = 0; i < set->width; i++) {
        const Cell *cells = batch->columns[columns[i]] + first;
        for (size_t row = 0; row < count; row++)
            hashes[row] = (i ? hash_integer(hashes[row] + 1) : 0) + (uint64_t)cells[row].integer;
    }
}

bool keys_number(KeySet *set, const Batch *batch, const int *columns, bool add, uint32_t *numbers) {
    if (!set->width && set->count) {
        memset(numbers, 0, batch->count * sizeof *numbers);
        return true;
    }
    uint64_t hashes[BATCH_ROWS];
    for (size_t row = 0; row < batch->count; row++) {
        if (row % BATCH_ROWS == 0)
            hash_rows(set, batch, columns, row, hashes);
        uint64_t hash = hashes[row % BATCH_ROWS], found;
        /* One column is its own hash. With more, keys whose hashes collide take the hashes that follow. */
        while ((found = intmap_get(&set->numbers, hash)) && set->width > 1 &&
               !row_has_key(set, batch, columns, row, found - 1))
            hash++;
        if (!found && add && !add_key(set, batch, columns, row, hash))
            return false;
        numbers[row] = found ? (uint32_t)found - 1 : add ? set->count - 1 : NO_KEY;
    }
    return true;
}

void keys_free(KeySet *set) {
    intmap_free(&set->numbers);
    vec_free(&set->cells);
}
