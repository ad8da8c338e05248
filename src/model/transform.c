/* The transforms that look at one batch at a time. */
#include "model/transform.h"

static void free_conditions(void *state) {
    conditions_free(state);
    free(state);
}

static bool open_filter(Scan *scan, sqtt_error *err) {
    const Conditions *own = scan->table->state;
    Conditions hints = *own;
    ColumnSet wanted = scan->wanted | table_tested_columns(scan->table, own);
    for (size_t i = 0; i < scan->hints.count && hints.count < MAX_CONDITIONS; i++)
        hints.items[hints.count++] = scan->hints.items[i];
    return scan_allocate_batch(scan, err) && (scan->input = scan_open(scan->table->inputs[0], wanted, &hints, err));
}

static Step next_filtered(Scan *scan, sqtt_error *err) {
    const Conditions *own = scan->table->state;
    Step step = scan_next(scan->input, err);
    const Batch *from = &scan->input->batch;
    uint32_t rows[BATCH_ROWS];
    size_t count = table_passing_rows(scan->table, from, own, rows);
    for (int column = 0; column < scan->table->column_count; column++)
        for (size_t i = 0, wanted = scan_wants(scan, column) ? count : 0; i < wanted; i++)
            scan->batch.columns[column][i] = from->columns[column][rows[i]];
    scan->batch.count = count;
    return step == STEP_FAILED || !conditions_check(own, err) ? STEP_FAILED : step;
}

Table *table_filter(Table *input, Conditions *conditions, sqtt_error *err) {
    static const Source source = {sizeof(Scan), open_filter, next_filtered, NULL, free_conditions};
    Conditions *own = malloc(sizeof *own);
    if (own) {
        *own = *conditions;
        conditions->count = 0;
    }
    return table_make_lazy(table_like(input, err), &source, own, input, NULL, err);
}

static bool open_head(Scan *scan, sqtt_error *err) {
    scan->stops_early = true;
    return (scan->input = scan_open(scan->table->inputs[0], scan->wanted, NULL, err)) != NULL;
}

static Step next_of_head(Scan *scan, sqtt_error *err) {
    size_t left = *(const size_t *)scan->table->state - scan->position;
    Step step = left ? scan_next(scan->input, err) : STEP_END;
    scan->batch = scan->input->batch;
    scan->batch.count = min_size(scan->batch.count, left);
    return step;
}

Table *table_head(Table *input, int64_t count, sqtt_error *err) {
    static const Source source = {sizeof(Scan), open_head, next_of_head, NULL, free};
    size_t *limit = malloc(sizeof *limit);
    if (limit)
        *limit = (size_t)count;
    return table_make_lazy(table_like(input, err), &source, limit, input, NULL, err);
}

/* For each column, its index in each input, or NO_COLUMN. */
typedef struct {
    int origins[2][MAX_COLUMNS];
} Rearrangement;

typedef struct {
    Scan scan;
    int side;
    Cell missing[BATCH_ROWS];
} RearrangingScan;

static bool open_rearranged(Scan *scan, sqtt_error *err) {
    RearrangingScan *self = (RearrangingScan *)scan;
    const int *origins = ((const Rearrangement *)scan->table->state)->origins[self->side];
    Table *input = scan->table->inputs[self->side];
    ColumnSet wanted = 0;
    for (int column = 0; column < scan->table->column_count; column++)
        if (scan_wants(scan, column) && origins[column] != NO_COLUMN)
            wanted |= column_bit(origins[column]);
    /* Hints go by name, so they do not pass a renaming. */
    Conditions hints = {0};
    for (size_t i = 0; i < scan->hints.count; i++) {
        const Text *name = scan->hints.items[i]->column;
        int column = table_find_column(scan->table, name), origin = column == NO_COLUMN ? NO_COLUMN : origins[column];
        if (origin != NO_COLUMN && input->columns[origin].name == name &&
            input->columns[origin].type == scan->table->columns[column].type)
            hints.items[hints.count++] = scan->hints.items[i];
    }
    for (size_t i = 0; i < BATCH_ROWS; i++)
        self->missing[i] = MISSING_CELL;
    scan->gaps |= scan->input ? scan->input->gaps : 0;
    scan_close(scan->input);
    return (scan->input = scan_open(input, wanted, &hints, err)) != NULL;
}

static Step next_rearranged(Scan *scan, sqtt_error *err) {
    RearrangingScan *self = (RearrangingScan *)scan;
    Step step = scan_next(scan->input, err);
    if (step == STEP_END && !self->side && scan->table->inputs[1]) {
        self->side = 1;
        return open_rearranged(scan, err) ? STEP_MORE : STEP_FAILED;
    }
    const int *origins = ((const Rearrangement *)scan->table->state)->origins[self->side];
    for (int column = 0; column < scan->table->column_count; column++)
        scan->batch.columns[column] =
            origins[column] == NO_COLUMN ? self->missing : scan->input->batch.columns[origins[column]];
    scan->batch.count = scan->input->batch.count;
    return step;
}

static const Source REARRANGED = {sizeof(RearrangingScan), open_rearranged, next_rearranged, NULL, free};

Table *table_select(Table *input, const int *columns, const Text *const *names, int count, sqtt_error *err) {
    Table *table = table_new(input->context, err);
    for (int i = 0; table && i < count; i++) {
        Column column = input->columns[columns[i]];
        column.name = names[i];
        table = table_if(table, table_add_column(table, column, err));
    }
    if (!input->source) {
        for (int i = 0; table && i < count; i++)
            table_share_column(table, i, input, columns[i]);
        if (table)
            table->row_count = input->row_count;
        return table;
    }
    Rearrangement *plan = new_zeroed(Rearrangement);
    if (plan)
        memcpy(plan->origins[0], columns, (size_t)count * sizeof *columns);
    return table_make_lazy(table, &REARRANGED, plan, input, NULL, err);
}

static bool unite_column(Table *table, Column added, sqtt_error *err) {
    int known = table_find_column(table, added.name);
    if (known == NO_COLUMN)
        return table_add_column(table, added, err);
    Column *own = &table->columns[known];
    own->vocabulary = own->vocabulary == added.vocabulary ? own->vocabulary : NULL;
    own->partial |= added.partial;
    own->adds_up |= added.adds_up;
    own->is_from_partial |= added.is_from_partial;
    if (added.is_untyped)
        return true;
    if (own->type != added.type && !own->is_untyped)
        return fail(err, SQTT_ERROR_ARGUMENT, "column '%s' is %s in one Table and %s in the other", added.name->bytes,
                    TYPE_NAMES[own->type], TYPE_NAMES[added.type]);
    own->type = added.type;
    own->is_untyped = false;
    return true;
}

Table *table_concat(Table *first, Table *second, sqtt_error *err) {
    Table *table = table_like(first, err);
    for (int column = 0; table && column < second->column_count; column++)
        table = table_if(table, unite_column(table, second->columns[column], err));
    Rearrangement *plan = new_zeroed(Rearrangement);
    for (int column = 0; plan && table && column < table->column_count; column++) {
        plan->origins[0][column] = table_find_column(first, table->columns[column].name);
        plan->origins[1][column] = table_find_column(second, table->columns[column].name);
    }
    return table_make_lazy(table, &REARRANGED, plan, first, second, err);
}

static int added_column(const Table *table) {
    return table_find_column(table, table->inputs[1]->columns[0].name);
}

/* The cells go with the rows by position, so no hint may leave a row out. */
static bool open_widened(Scan *scan, sqtt_error *err) {
    scan->input = scan_open(scan->table->inputs[0], scan->wanted & ~column_bit(added_column(scan->table)), NULL, err);
    return scan->input != NULL;
}

static Step next_widened(Scan *scan, sqtt_error *err) {
    const Table *values = scan->table->inputs[1];
    Step step = scan_next(scan->input, err);
    size_t reached = scan->position + scan->input->batch.count, count = (size_t)values->row_count;
    if (reached > count || (step == STEP_END && reached < count)) {
        error_set(err, SQTT_ERROR_FORMAT, "the capture has changed since the column '%s' was derived from it",
                  values->columns[0].name->bytes);
        return STEP_FAILED;
    }
    scan->batch = scan->input->batch;
    scan->batch.columns[added_column(scan->table)] = values->cells[0] + scan->position;
    return step;
}

Table *table_with_column(Table *input, Table *values, sqtt_error *err) {
    static const Source source = {sizeof(Scan), open_widened, next_widened, NULL, NULL};
    if (input->row_count != values->row_count) {
        error_set(err, SQTT_ERROR_ARGUMENT, "the new column has another number of rows");
        return NULL;
    }
    Table *table = table_like(input, err);
    if (!table)
        return NULL;
    table_note_gaps(table, input->scanned_gaps);
    int target = table_find_column(input, values->columns[0].name);
    if (target != NO_COLUMN)
        table->columns[target] = values->columns[0];
    else if (!table_add_column(table, values->columns[0], err))
        return table_if(table, false);
    target = table_find_column(table, values->columns[0].name);
    for (int column = 0; !input->source && column < table->column_count; column++)
        table_share_column(table, column, column == target ? values : input, column == target ? 0 : column);
    if (input->source && (table = table_make_lazy(table, &source, NULL, input, values, err))) {
        table->closable = NULL;
        table->row_count = values->row_count;
    }
    return table;
}

bool table_count_bins(Table *input, int column, const Cell *edges, size_t bins, int64_t *counts, bool *is_partial,
                      sqtt_error *err) {
    ColumnType type = input->columns[column].type;
    Scan *scan = scan_open(input, column_bit(column), NULL, err);
    Step step = STEP_FAILED;
    while (scan && (step = scan_next(scan, err)) == STEP_MORE) {
        for (size_t i = 0; i < scan->batch.count; i++) {
            Cell cell = scan->batch.columns[column][i];
            if (is_missing(cell) || cell_compare(type, cell, edges[0]) < 0 || cell_compare(type, cell, edges[bins]) > 0)
                continue;
            size_t low = 0;
            for (size_t span = bins; span > 1; span -= span / 2)
                low += cell_compare(type, cell, edges[low + span / 2]) >= 0 ? span / 2 : 0;
            counts[low]++;
        }
    }
    *is_partial = scan && scan->gaps & LACKS_ROWS;
    scan_close(scan);
    return step == STEP_END;
}
