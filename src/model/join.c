/* A hash join. */
#include "model/keys.h"
#include "model/transform.h"

#define NO_MATCH UINT32_MAX

typedef struct {
    JoinPlan plan;
    KeySet keys;
    uint32_t *first_with_key, *next_with_key; /* chains of right rows, in their order */
    int origins[MAX_COLUMNS];                 /* of the columns that come from the right */
} Join;

typedef struct {
    Scan scan;
    uint32_t numbers[BATCH_ROWS];
    size_t left_row;
    uint32_t right_row; /* the next match of left_row, or NO_MATCH to start that row */
} JoinScan;

static void free_join(void *state) {
    Join *join = state;
    keys_free(&join->keys);
    free(join->first_with_key);
    free(join->next_with_key);
    free(join);
}

static bool open_join(Scan *scan, sqtt_error *err) {
    const Join *join = scan->table->state;
    Table *left = scan->table->inputs[0];
    ColumnSet wanted = scan->wanted;
    for (int i = 0; i < join->plan.key_count; i++)
        wanted |= column_bit(join->plan.left_keys[i]);
    Conditions hints = {0};
    for (size_t i = 0; i < scan->hints.count; i++)
        if (table_find_column(left, scan->hints.items[i]->column) != NO_COLUMN)
            hints.items[hints.count++] = scan->hints.items[i];
    ((JoinScan *)scan)->right_row = NO_MATCH;
    return scan_allocate_batch(scan, err) && (scan->input = scan_open(left, wanted, &hints, err));
}

static void add_pair(Scan *scan, size_t left_row, uint32_t right_row) {
    const Table *table = scan->table;
    const Join *join = table->state;
    for (int column = 0; column < table->column_count; column++) {
        if (!scan_wants(scan, column))
            continue;
        Cell *cell = &scan->batch.columns[column][scan->batch.count];
        if (column < table->inputs[0]->column_count)
            *cell = scan->input->batch.columns[column][left_row];
        else
            *cell = right_row == NO_MATCH ? MISSING_CELL : table->inputs[1]->cells[join->origins[column]][right_row];
    }
    scan->batch.count++;
}

static Step next_joined(Scan *scan, sqtt_error *err) {
    JoinScan *self = (JoinScan *)scan;
    Join *join = scan->table->state;
    const Batch *left = &scan->input->batch;
    if (self->left_row == left->count) {
        Step step = scan_next(scan->input, err);
        if (step != STEP_MORE)
            return step;
        keys_number(&join->keys, left, join->plan.left_keys, false, self->numbers);
        self->left_row = 0;
    }
    while (self->left_row < left->count && scan->batch.count < BATCH_ROWS) {
        uint32_t key = self->numbers[self->left_row];
        if (self->right_row == NO_MATCH && key != NO_KEY)
            self->right_row = join->first_with_key[key];
        if (self->right_row != NO_MATCH || join->plan.keep_unmatched)
            add_pair(scan, self->left_row, self->right_row);
        if (self->right_row != NO_MATCH)
            self->right_row = join->next_with_key[self->right_row];
        self->left_row += self->right_row == NO_MATCH;
    }
    return STEP_MORE;
}

static bool index_right(Join *join, const Table *right) {
    Batch whole = table_as_batch(right);
    join->keys.width = join->plan.key_count;
    if (whole.count >= NO_MATCH || !(join->next_with_key = new_array(uint32_t, whole.count)) ||
        !keys_number(&join->keys, &whole, join->plan.right_keys, true, join->next_with_key) ||
        !(join->first_with_key = new_array(uint32_t, join->keys.count)))
        return false;
    memset(join->first_with_key, 0xFF, join->keys.count * sizeof(uint32_t));
    for (size_t row = whole.count; row--;) {
        uint32_t *first = &join->first_with_key[join->next_with_key[row]];
        join->next_with_key[row] = *first;
        *first = (uint32_t)row;
    }
    return true;
}

static bool add_right_columns(Table *table, Join *join, const Table *right, sqtt_error *err) {
    ColumnSet keys = 0;
    for (int i = 0; i < join->plan.key_count; i++) {
        Column own = table->columns[join->plan.left_keys[i]], other = right->columns[join->plan.right_keys[i]];
        if (own.type != other.type && !own.is_untyped && !other.is_untyped)
            return fail(err, SQTT_ERROR_ARGUMENT, "cannot join '%s', which is %s, to '%s', which is %s",
                        own.name->bytes, TYPE_NAMES[own.type], other.name->bytes, TYPE_NAMES[other.type]);
        keys |= column_bit(join->plan.right_keys[i]);
    }
    for (int i = 0; i < right->column_count; i++) {
        Column column = right->columns[i];
        if (keys & column_bit(i))
            continue;
        if (table_find_column(table, column.name) != NO_COLUMN)
            column.name = intern_format(table->context, "%s%s", column.name->bytes, join->plan.suffix->bytes);
        if (!table_add_column(table, column, err))
            return false;
        join->origins[table->column_count - 1] = i;
    }
    return true;
}

Table *table_join(Table *left, Table *right, const JoinPlan *plan, sqtt_error *err) {
    static const Source source = {sizeof(JoinScan), open_join, next_joined, NULL, free_join};
    Table *stored = table_collect(right, err), *table = stored ? table_like(left, err) : NULL;
    Join *join = new_zeroed(Join);
    if (join && table) {
        join->plan = *plan;
        table = table_if(table, add_right_columns(table, join, stored, err) &&
                                    (index_right(join, stored) || fail_memory(err)));
    }
    table = table_make_lazy(table, &source, join, left, stored, err);
    table_release(stored);
    return table;
}
