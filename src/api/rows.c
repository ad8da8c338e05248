/* The rows of include/sqtt/capture.h */
#include "api/session.h"
#include "model/transform.h"

_Static_assert((int)SQTT_TYPE_WORDS == (int)TYPE_WORDS, "the public types mirror ColumnType");

sqtt_rows *rows_new(sqtt_session *session, Table *table, sqtt_error *err) {
    Scan *scan = table ? scan_open(table, ALL_COLUMNS, NULL, err) : NULL;
    table_release(table);
    sqtt_rows *rows = scan ? malloc(sizeof *rows) : NULL;
    if (rows)
        *rows = (sqtt_rows){.session = session_retain(session), .scan = scan};
    else if (scan && !fail_memory(err))
        scan_close(scan);
    return rows;
}

sqtt_rows *rows_from_call(sqtt_session *session, Call call, sqtt_error *err) {
    Table *table = NULL;
    call.table = &table;
    session_lock(session);
    sqtt_rows *rows = session_call(session, call, err) ? rows_new(session, table, err) : NULL;
    session_unlock(session);
    return rows;
}

void sqtt_rows_close(sqtt_rows *rows) {
    if (!rows)
        return;
    session_lock(rows->session);
    scan_close(rows->scan);
    session_unlock(rows->session);
    sqtt_session_close(rows->session);
    free(rows);
}

sqtt_rows *sqtt_rows_head(const sqtt_rows *rows, int64_t count, sqtt_error *err) {
    session_lock(rows->session);
    sqtt_rows *head = rows_new(rows->session, table_head(rows->scan->table, max_i64(count, 0), err), err);
    session_unlock(rows->session);
    return head;
}

bool sqtt_rows_count(const sqtt_rows *rows, int64_t *count, sqtt_error *err) {
    session_lock(rows->session);
    bool ok = table_count(rows->scan->table, count, err);
    session_unlock(rows->session);
    return ok;
}

bool sqtt_rows_is_partial(const sqtt_rows *rows, int column, bool *is_partial, sqtt_error *err) {
    if (!sqtt_rows_column_name(rows, column))
        return fail(err, SQTT_ERROR_ARGUMENT, "the rows have no column %d", column);
    session_lock(rows->session);
    bool ok = table_sum_is_partial(rows->scan->table, column, is_partial, err);
    session_unlock(rows->session);
    return ok;
}

int sqtt_rows_column_count(const sqtt_rows *rows) {
    return rows->scan->table->column_count;
}

const char *sqtt_rows_column_name(const sqtt_rows *rows, int column) {
    return column >= 0 && column < sqtt_rows_column_count(rows) ? rows->scan->table->columns[column].name->bytes : NULL;
}

int sqtt_rows_column(const sqtt_rows *rows, const char *name) {
    for (int column = 0; column < sqtt_rows_column_count(rows); column++)
        if (!strcmp(rows->scan->table->columns[column].name->bytes, name))
            return column;
    return -1;
}

sqtt_type sqtt_rows_column_type(const sqtt_rows *rows, int column) {
    return sqtt_rows_column_name(rows, column) ? (sqtt_type)rows->scan->table->columns[column].type : SQTT_TYPE_INTEGER;
}

bool sqtt_rows_next(sqtt_rows *rows, sqtt_error *err) {
    if (++rows->row < rows->scan->batch.count)
        return true;
    rows->row = 0;
    session_lock(rows->session);
    Step step = scan_next(rows->scan, err);
    session_unlock(rows->session);
    if (step == STEP_END)
        error_set(err, SQTT_OK, "no more rows");
    return step == STEP_MORE;
}

static Cell cell_of(const sqtt_rows *rows, int column, sqtt_type type) {
    bool is_readable = rows->row < rows->scan->batch.count && sqtt_rows_column_name(rows, column) &&
                       sqtt_rows_column_type(rows, column) == type;
    return is_readable ? rows->scan->batch.columns[column][rows->row] : MISSING_CELL;
}

bool sqtt_rows_integer(const sqtt_rows *rows, int column, int64_t *value) {
    bool is_boolean = sqtt_rows_column_type(rows, column) == SQTT_TYPE_BOOLEAN;
    Cell cell = cell_of(rows, column, is_boolean ? SQTT_TYPE_BOOLEAN : SQTT_TYPE_INTEGER);
    if (!is_missing(cell))
        *value = cell.integer;
    return !is_missing(cell);
}

bool sqtt_rows_real(const sqtt_rows *rows, int column, double *value) {
    Cell cell = cell_of(rows, column, SQTT_TYPE_REAL);
    if (!is_missing(cell))
        *value = cell.real;
    return !is_missing(cell);
}

const char *sqtt_rows_text(const sqtt_rows *rows, int column, size_t *length) {
    Cell cell = cell_of(rows, column, SQTT_TYPE_TEXT);
    if (length)
        *length = is_missing(cell) ? 0 : cell.text->length;
    return is_missing(cell) ? NULL : cell.text->bytes;
}

const uint32_t *sqtt_rows_words(const sqtt_rows *rows, int column, size_t *count) {
    Cell cell = cell_of(rows, column, SQTT_TYPE_WORDS);
    *count = is_missing(cell) ? 0 : cell.words->count;
    return is_missing(cell) ? NULL : cell.words->items;
}
