#include "model/table.h"

/* Scans nest as deep as lazy tables do, on the C stack. */
enum { MAX_LAZY_DEPTH = 200 };

const char *const TYPE_NAMES[TYPE_COUNT] = {"integer", "real", "boolean", "text", "words"};

Table *table_new(Context *context, sqtt_error *err) {
    Table *table = new_zeroed(Table);
    if (!table || !context_charge(context, sizeof *table)) {
        free(table);
        fail_memory(err);
        return NULL;
    }
    table->context = context_retain(context);
    return table_retain(table);
}

Table *table_retain(Table *table) {
    if (table)
        table->references++;
    return table;
}

void table_release(Table *table) {
    if (!table || --table->references)
        return;
    if (table->source && table->source->free_state && table->state)
        table->source->free_state(table->state);
    table_release(table->inputs[0]);
    table_release(table->inputs[1]);
    for (int column = 0; column < table->column_count; column++)
        column_release(table->data[column]);
    context_refund(table->context, sizeof *table);
    context_release(table->context);
    free(table);
}

int table_find_column(const Table *table, const Text *name) {
    for (int column = 0; column < table->column_count; column++)
        if (table->columns[column].name == name)
            return column;
    return NO_COLUMN;
}

ColumnSet table_tested_columns(const Table *table, const Conditions *conditions) {
    ColumnSet tested = 0;
    for (size_t i = 0; i < conditions->count; i++)
        tested |= column_bit(table_find_column(table, conditions->items[i]->column) & (MAX_COLUMNS - 1));
    return tested;
}

size_t table_passing_rows(const Table *table, const Batch *batch, const Conditions *conditions, uint32_t *rows) {
    size_t count = batch->count;
    for (size_t i = 0; i < count; i++)
        rows[i] = (uint32_t)i;
    for (size_t i = 0; count && i < conditions->count; i++) {
        Condition *condition = conditions->items[i];
        count = condition_narrow(condition, batch->columns[table_find_column(table, condition->column)], rows, count);
    }
    return count;
}

Batch table_as_batch(const Table *stored) {
    Batch whole = {.count = (size_t)stored->row_count};
    memcpy((void *)whole.columns, (const void *)stored->cells, sizeof whole.columns);
    return whole;
}

bool table_add_column(Table *table, Column column, sqtt_error *err) {
    if (!column.name)
        return fail_memory(err);
    if (table_find_column(table, column.name) != NO_COLUMN)
        return fail(err, SQTT_ERROR_ARGUMENT, "two columns are named '%s'", column.name->bytes);
    if (table->column_count == MAX_COLUMNS)
        return fail(err, SQTT_ERROR_ARGUMENT, "a Table has at most %d columns", MAX_COLUMNS);
    table->columns[table->column_count++] = column;
    return true;
}

Table *table_like(const Table *model, sqtt_error *err) {
    Table *table = table_new(model->context, err);
    if (table) {
        table->column_count = model->column_count;
        table->lacks_rows = model->lacks_rows;
        memcpy(table->columns, model->columns, sizeof table->columns);
    }
    return table;
}

Table *table_make_lazy(Table *table, const Source *source, void *state, Table *first, Table *second, sqtt_error *err) {
    if (!table) {
        if (state && source->free_state)
            source->free_state(state);
        return NULL;
    }
    table->source = source;
    table->state = state;
    table->row_count = MISSING;
    table->inputs[0] = table_retain(first);
    table->inputs[1] = table_retain(second);
    table->lacks_rows |= (first && first->lacks_rows) || (second && second->lacks_rows);
    table->closable = first ? first->closable : NULL;
    if (second && !table->closable)
        table->closable = second->closable;
    table->depth = 1 + (int)max_i64(first ? first->depth : 0, second ? second->depth : 0);
    if (!state && source->free_state)
        return table_if(table, fail_memory(err));
    return table_if(table, table->depth <= MAX_LAZY_DEPTH ||
                               fail(err, SQTT_ERROR_ARGUMENT,
                                    "a lazy Table has more than %d steps; collect it on the way", MAX_LAZY_DEPTH));
}

bool table_reserve(Table *table, size_t rows, sqtt_error *err) {
    if (rows <= table->capacity)
        return true;
    size_t grown = table->capacity + table->capacity / 2, capacity = rows > grown ? rows : grown;
    if (capacity > SIZE_MAX / (MAX_COLUMNS * sizeof(Cell)))
        return fail_memory(err);
    for (int column = 0; column < table->column_count; column++) {
        if (!table->data[column] && !(table->data[column] = column_new(table->context)))
            return fail_memory(err);
        if (!column_reserve(table->data[column], capacity))
            return fail_memory(err);
        table->cells[column] = table->data[column]->cells;
    }
    table->capacity = capacity;
    table->own_bytes = capacity * (size_t)table->column_count * sizeof(Cell);
    return true;
}

bool table_own_cell(Table *table, int column, Cell *cell, sqtt_error *err) {
    return table->columns[column].type != TYPE_WORDS || is_missing(*cell) ||
           column_own_words(table->data[column], cell) || fail_memory(err);
}

void table_share_column(Table *table, int column, const Table *from, int from_column) {
    table->data[column] = column_retain(from->data[from_column]);
    table->cells[column] = from->cells[from_column];
    table->row_count = from->row_count;
    table->lacks_rows |= from->lacks_rows;
}

static Column with_gaps(Column column, unsigned gaps) {
    column.partial |= column.adds_up && gaps & LACKS_TERMS;
    return column;
}

void table_note_gaps(Table *table, unsigned gaps) {
    table->lacks_rows |= (gaps & LACKS_ROWS) != 0;
    for (int column = 0; column < table->column_count; column++)
        table->columns[column] = with_gaps(table->columns[column], gaps);
}

Column table_known_column(const Table *table, int column) {
    return with_gaps(table->columns[column], table->scanned_gaps);
}

bool table_sum_is_partial(Table *table, int column, bool *is_partial, sqtt_error *err) {
    if (!table_count(table, &(int64_t){0}, err))
        return false;
    Column known = table_known_column(table, column);
    *is_partial = known.partial || known.is_from_partial || table->lacks_rows || table->scanned_gaps & LACKS_ROWS;
    return true;
}

bool table_append(Table *table, const Batch *batch, const uint32_t *rows, size_t count, sqtt_error *err) {
    if (!table_reserve(table, (size_t)table->row_count + count, err))
        return false;
    for (int column = 0; count && column < table->column_count; column++) {
        Cell *to = table->cells[column] + table->row_count;
        const Cell *from = batch->columns[column];
        for (size_t i = 0; i < count; i++)
            to[i] = from[rows ? rows[i] : i];
        for (size_t i = 0; table->columns[column].type == TYPE_WORDS && i < count; i++)
            if (!table_own_cell(table, column, &to[i], err))
                return false;
    }
    table->row_count += (int64_t)count;
    return true;
}

static Table *collect(Table *table, int64_t most_rows, sqtt_error *err) {
    if (!table->source || table->row_count > most_rows)
        return table_retain(table);
    Table *stored = table_like(table, err);
    Scan *scan = stored ? scan_open(table, ALL_COLUMNS, NULL, err) : NULL;
    Step step = scan ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && stored->row_count <= most_rows && (step = scan_next(scan, err)) == STEP_MORE)
        if (!table_append(stored, &scan->batch, NULL, scan->batch.count, err))
            step = STEP_FAILED;
    if (step == STEP_END)
        table_note_gaps(stored, scan->gaps);
    scan_close(scan);
    stored = table_if(stored, step == STEP_END);
    return step == STEP_MORE ? table_retain(table) : stored;
}

Table *table_collect(Table *table, sqtt_error *err) {
    return collect(table, INT64_MAX, err);
}

/* Storing these costs less than reading them again would. */
Table *table_collect_if_small(Table *table, sqtt_error *err) {
    enum { MOST_CELLS = 1 << 21 };
    return collect(table, MOST_CELLS / max_i64(table->column_count, 1), err);
}

bool table_count(Table *table, int64_t *count, sqtt_error *err) {
    if ((*count = table->row_count) != MISSING)
        return true;
    Scan *scan = scan_open(table, 0, NULL, err);
    Step step = scan ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE)
        step = scan_next(scan, err);
    *count = table->row_count;
    scan_close(scan);
    return step == STEP_END;
}

static Step next_stored(Scan *scan, sqtt_error *err) {
    (void)err;
    const Table *table = scan->table;
    scan->batch.count = min_size(BATCH_ROWS, (size_t)table->row_count - scan->position);
    if (!scan->batch.count)
        return STEP_END;
    for (int column = 0; column < table->column_count; column++)
        scan->batch.columns[column] = table->cells[column] + scan->position;
    return STEP_MORE;
}

static const Source *source_of(const Table *table) {
    static const Source stored = {.scan_size = sizeof(Scan), .next = next_stored};
    return table->source ? table->source : &stored;
}

Scan *scan_open(Table *table, ColumnSet wanted, const Conditions *hints, sqtt_error *err) {
    const Source *source = source_of(table);
    Scan *scan = calloc(1, source->scan_size);
    if (!scan) {
        fail_memory(err);
        return NULL;
    }
    scan->table = table_retain(table);
    scan->gaps = table->lacks_rows ? LACKS_ROWS : 0;
    scan->wanted = table->column_count == MAX_COLUMNS ? wanted : wanted & (column_bit(table->column_count) - 1);
    if (hints)
        scan->hints = *hints;
    if (!source->open || source->open(scan, err))
        return scan;
    scan_close(scan);
    return NULL;
}

Step scan_next(Scan *scan, sqtt_error *err) {
    Step step = scan->ended ? STEP_END : STEP_MORE;
    context_progress(scan->table->context, NULL, 0);
    scan->position += scan->batch.count;
    for (scan->batch.count = 0; step == STEP_MORE && !scan->batch.count;)
        step = context_proceed(scan->table->context, err) ? source_of(scan->table)->next(scan, err) : STEP_FAILED;
    if (scan->input)
        scan->gaps |= scan->input->gaps;
    if (step == STEP_END && !scan->ended && !scan->hints.count) {
        scan->table->row_count = (int64_t)scan->position;
        scan->table->scanned_gaps = scan->gaps;
    }
    if (step != STEP_MORE) {
        scan->batch.count = 0;
        scan->ended = true;
    }
    return step;
}

void scan_close(Scan *scan) {
    if (!scan)
        return;
    if (source_of(scan->table)->close)
        source_of(scan->table)->close(scan);
    scan_close(scan->input);
    table_release(scan->table);
    free(scan->storage);
    free(scan);
}

bool scan_allocate_batch(Scan *scan, sqtt_error *err) {
    Cell *next = scan->storage = malloc((size_t)__builtin_popcountll(scan->wanted) * BATCH_ROWS * sizeof(Cell) + 1);
    for (int column = 0; next && column < scan->table->column_count; column++) {
        if (scan_wants(scan, column)) {
            scan->batch.columns[column] = next;
            next += BATCH_ROWS;
        }
    }
    return next || fail_memory(err);
}
