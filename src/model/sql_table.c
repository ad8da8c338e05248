/* The first pass over a table streams it, with the query's conditions as hints. A table that is passed over again, as
 * the inner one of a join is, has the needed columns stored and sorted once, and is searched from then on. */
#include "model/sql_table.h"

#include <math.h>

#include "model/transform.h"

enum { MOST_TESTS = 16 };

typedef enum { TEST_EQUAL, TEST_AT_LEAST, TEST_AT_MOST } Comparison;

typedef struct {
    int column;
    Comparison comparison;
    bool is_constant;
    bool is_a_word; /* of the column's vocabulary, in any spelling; SQLite does not check this one again */
} Test;

/* One way to read a table. There is a value for each test. */
typedef struct {
    ColumnSet wanted;
    Test tests[MOST_TESTS];
    int test_count;
    bool was_streamed;
    Table *sorted;           /* by the columns of `keys`; NULL until the second pass */
    int places[MAX_COLUMNS]; /* of the wanted columns, in that */
    int keys[MOST_TESTS];    /* tests that vary: those for equality, and then bounds on one more column */
    int equal_count, key_count;
} Plan;

typedef struct {
    sqlite3_vtab base;
    SqlSession *session;
    Table *table;
    VEC(Plan *) plans;
} VirtualTable;

typedef struct {
    sqlite3_vtab_cursor base;
    Conditions conditions;
    Scan *scan;  /* NULL when it is searching */
    Batch batch; /* by the table's own columns */
    uint32_t passing[BATCH_ROWS];
    const Cell *ids; /* of the sorted rows */
    size_t at, end;  /* in `passing`, or in the sorted rows */
} Cursor;

static VirtualTable *table_of(const Cursor *cursor) {
    return (VirtualTable *)cursor->base.pVtab;
}

static int failure(SqlSession *session) {
    session->has_failed = true;
    return SQLITE_ERROR;
}

static int declare_columns(sqlite3 *database, const Table *table) {
    static const char *const types[TYPE_COUNT] = {"INTEGER", "REAL", "BOOLEAN", "TEXT", "TEXT"};
    sqlite3_str *text = sqlite3_str_new(database);
    for (int i = 0; i < table->column_count; i++) {
        Column column = table->columns[i];
        sqlite3_str_appendf(text, "%s\"%w\" %s%s", i ? ", " : "CREATE TABLE t(", column.name->bytes, types[column.type],
                            column.adds_up || column.partial ? " " SQL_TOTAL_MARK : "");
    }
    sqlite3_str_appendall(text, table->column_count ? ")" : "CREATE TABLE t(nothing_)");
    char *declaration = sqlite3_str_finish(text);
    int status = declaration ? sqlite3_declare_vtab(database, declaration) : SQLITE_NOMEM;
    sqlite3_free(declaration);
    return status;
}

static int disconnect(sqlite3_vtab *base) {
    VirtualTable *self = (VirtualTable *)base;
    for (size_t i = 0; i < self->plans.count; i++) {
        table_release(self->plans.items[i]->sorted);
        free(self->plans.items[i]);
    }
    vec_free(&self->plans);
    table_release(self->table);
    free(self);
    return SQLITE_OK;
}

static int connect_table(sqlite3 *database, void *data, int count, const char *const *words, sqlite3_vtab **made,
                         char **message) {
    const SqlOffer *offer = data;
    (void)count, (void)words;
    VirtualTable *self = new_zeroed(VirtualTable);
    if (!self)
        return SQLITE_NOMEM;
    self->session = offer->session;
    self->table = offer->table->make(offer->table->data, offer->table->name, &offer->session->error);
    int status = self->table ? declare_columns(database, self->table) : failure(offer->session);
    if (status == SQLITE_OK) {
        *made = &self->base;
        return status;
    }
    *message = sqlite3_mprintf("%s: %s", offer->table->name, sqlite3_errmsg(database));
    disconnect(&self->base);
    return status;
}

#if SQLITE_VERSION_NUMBER < 3038000
/* As on Ubuntu 22.04 and RHEL 9. Queries are then slower, and a category must be spelt exactly. */
#define sqlite3_vtab_in(info, number, how) false
#define sqlite3_vtab_rhs_value(info, number, value) (*(value) = NULL, SQLITE_NOTFOUND)
#endif

/* False for a constraint that is left to SQLite. It would read the table once for each value of an IN. */
static bool read_constraint(const Table *table, sqlite3_index_info *info, int number, Test *test) {
    const struct sqlite3_index_constraint *constraint = &info->aConstraint[number];
    if (!constraint->usable || constraint->iColumn < 0 || constraint->iColumn >= table->column_count ||
        table->columns[constraint->iColumn].type == TYPE_WORDS || sqlite3_vtab_in(info, number, -1) ||
        sqlite3_stricmp(sqlite3_vtab_collation(info, number), "BINARY") != 0)
        return false;
    sqlite3_value *value;
    *test =
        (Test){.column = constraint->iColumn, .is_constant = sqlite3_vtab_rhs_value(info, number, &value) == SQLITE_OK};
    switch (constraint->op) {
    case SQLITE_INDEX_CONSTRAINT_EQ:
        test->is_a_word =
            test->is_constant && table->columns[test->column].vocabulary && sqlite3_value_type(value) == SQLITE_TEXT;
        return true;
    case SQLITE_INDEX_CONSTRAINT_GE:
    case SQLITE_INDEX_CONSTRAINT_GT:
        test->comparison = TEST_AT_LEAST;
        return true;
    case SQLITE_INDEX_CONSTRAINT_LE:
    case SQLITE_INDEX_CONSTRAINT_LT:
        test->comparison = TEST_AT_MOST;
        return true;
    default:
        return false;
    }
}

static void choose_keys(Plan *plan) {
    for (int i = 0; i < plan->test_count; i++)
        if (!plan->tests[i].is_constant && plan->tests[i].comparison == TEST_EQUAL)
            plan->keys[plan->key_count++] = i;
    plan->equal_count = plan->key_count;
    for (int i = 0; i < plan->test_count; i++) {
        const Test *test = &plan->tests[i];
        bool is_on_key =
            plan->key_count == plan->equal_count || plan->tests[plan->keys[plan->equal_count]].column == test->column;
        if (!test->is_constant && test->comparison != TEST_EQUAL && is_on_key)
            plan->keys[plan->key_count++] = i;
    }
}

/* A lazy table passes for large and dear to search, so that it becomes the outer one of a join, and streams. */
static void estimate(const Table *table, const Plan *plan, sqlite3_index_info *info) {
    enum { LAZY_ROWS = 1000000 };
    double all = table->source ? LAZY_ROWS : (double)table->row_count + 1, rows = all;
    for (int i = 0; i < plan->test_count; i++)
        rows /= plan->tests[i].comparison == TEST_EQUAL ? 50 : 3;
    info->estimatedRows = (sqlite3_int64)rows + 1;
    info->estimatedCost = !plan->key_count ? all : log2(all) + rows + (table->source ? all / 100 : 0);
}

static int plan_pass(sqlite3_vtab *base, sqlite3_index_info *info) {
    VirtualTable *self = (VirtualTable *)base;
    Plan *plan = new_zeroed(Plan);
    if (!plan || !vec_push(&self->plans, plan)) {
        free(plan);
        return SQLITE_NOMEM;
    }
    plan->wanted = info->colUsed;
    for (int i = 0; i < info->nConstraint && plan->test_count < MOST_TESTS; i++) {
        Test *test = &plan->tests[plan->test_count];
        if (!read_constraint(self->table, info, i, test))
            continue;
        plan->wanted |= column_bit(test->column);
        info->aConstraintUsage[i] = (struct sqlite3_index_constraint_usage){++plan->test_count, test->is_a_word};
    }
    choose_keys(plan);
    estimate(self->table, plan, info);
    info->idxNum = (int)self->plans.count - 1;
    return SQLITE_OK;
}

/* STEP_END for a value of another type than the column's: how those compare is left to SQLite. */
static Step read_operand(VirtualTable *self, const Test *test, sqlite3_value *value, Cell *cell) {
    Column column = self->table->columns[test->column];
    int type = sqlite3_value_type(value);
    if (column.type == TYPE_TEXT && type == SQLITE_TEXT) {
        const char *text = (const char *)sqlite3_value_text(value);
        const char *word = text && test->is_a_word ? vocabulary_find(column.vocabulary, text) : NULL;
        if (text && test->is_a_word && !word) {
            vocabulary_complain(column.vocabulary, column.name, text, self->session->request->warnings);
            buffer_format(self->session->request->warnings, "\n");
        }
        Context *context = self->table->context;
        *cell = text_cell(word   ? intern_string(context, word)
                          : text ? intern(context, text, (size_t)sqlite3_value_bytes(value))
                                 : NULL);
        return is_missing(*cell) ? STEP_FAILED : STEP_MORE;
    }
    if (column.type == TYPE_TEXT || type != (column.type == TYPE_REAL ? SQLITE_FLOAT : SQLITE_INTEGER))
        return STEP_END;
    *cell = type == SQLITE_FLOAT ? real_cell(sqlite3_value_double(value)) : integer_cell(sqlite3_value_int64(value));
    return is_missing(*cell) ? STEP_END : STEP_MORE;
}

/* False if memory ran out. */
static bool add_condition(VirtualTable *self, const Test *test, sqlite3_value *value, Conditions *conditions) {
    Cell cell;
    Step step = read_operand(self, test, value, &cell);
    if (step != STEP_MORE)
        return step == STEP_END;
    Column column = self->table->columns[test->column];
    Condition *condition = conditions_add(conditions, column.name, column.type);
    if (!condition)
        return false;
    condition->least = test->comparison == TEST_AT_LEAST ? cell : MISSING_CELL;
    condition->most = test->comparison == TEST_AT_MOST ? cell : MISSING_CELL;
    condition->has_allowed = test->comparison == TEST_EQUAL;
    return !condition->has_allowed || intmap_put(&condition->allowed, (uint64_t)cell.integer, 1);
}

static void note_gaps(SqlSession *session, const Scan *scan) {
    session->gaps |= scan->gaps;
    for (int i = 0; i < scan->table->column_count; i++)
        if (scan_wants(scan, i) && (scan->table->columns[i].partial || scan->table->columns[i].is_from_partial))
            session->gaps |= LACKS_TERMS;
}

static int next_batch(Cursor *cursor) {
    VirtualTable *self = table_of(cursor);
    Step step = STEP_MORE;
    for (cursor->at = cursor->end = 0; step == STEP_MORE && !cursor->end;) {
        if ((step = scan_next(cursor->scan, &self->session->error)) != STEP_MORE)
            break;
        cursor->batch = cursor->scan->batch;
        cursor->end = table_passing_rows(self->table, &cursor->batch, &cursor->conditions, cursor->passing);
    }
    note_gaps(self->session, cursor->scan);
    return step == STEP_FAILED ? failure(self->session) : SQLITE_OK;
}

static int stream(Cursor *cursor, const Plan *plan) {
    VirtualTable *self = table_of(cursor);
    const Conditions *hints = self->session->has_row_ids ? NULL : &cursor->conditions;
    cursor->scan = scan_open(self->table, plan->wanted, hints, &self->session->error);
    return cursor->scan ? next_batch(cursor) : failure(self->session);
}

/* The wanted columns, and then one of row ids if those are needed. */
static Table *table_to_sort(const VirtualTable *self, Plan *plan, sqtt_error *err) {
    Table *table = table_new(self->table->context, err);
    for (int i = 0; table && i < self->table->column_count; i++) {
        plan->places[i] = table->column_count;
        table =
            table_if(table, !(plan->wanted & column_bit(i)) || table_add_column(table, self->table->columns[i], err));
    }
    if (!table || !self->session->has_row_ids)
        return table;
    return table_if(table, table_add_column(table, (Column){.name = intern_string(table->context, "\trowid")}, err));
}

static bool store_batch(const Cursor *cursor, const Plan *plan, Table *stored, sqtt_error *err) {
    Batch chosen = {0};
    Cell ids[BATCH_ROWS];
    int count = 0;
    for (int i = 0; i < table_of(cursor)->table->column_count; i++)
        if (plan->wanted & column_bit(i))
            chosen.columns[count++] = cursor->batch.columns[i];
    if (count < stored->column_count) {
        for (size_t i = 0; i < cursor->batch.count; i++)
            ids[i] = integer_cell((int64_t)(cursor->scan->position + i));
        chosen.columns[count] = ids;
    }
    return table_append(stored, &chosen, cursor->passing, cursor->end, err);
}

static void end_pass(Cursor *cursor) {
    scan_close(cursor->scan);
    cursor->scan = NULL;
    conditions_free(&cursor->conditions);
    cursor->at = cursor->end = 0;
}

static bool sort_once(Cursor *cursor, Plan *plan) {
    sqtt_error *err = &table_of(cursor)->session->error;
    Table *stored = table_to_sort(table_of(cursor), plan, err);
    bool ok = stored && stream(cursor, plan) == SQLITE_OK;
    while (ok && cursor->end)
        ok = store_batch(cursor, plan, stored, err) && next_batch(cursor) == SQLITE_OK;
    end_pass(cursor);
    SortKey keys[MOST_TESTS];
    int key_count = (int)min_i64(plan->key_count, plan->equal_count + 1);
    for (int i = 0; i < key_count; i++)
        keys[i] = (SortKey){plan->places[plan->tests[plan->keys[i]].column], false};
    plan->sorted = ok ? table_sort(stored, keys, key_count, err) : NULL;
    table_release(stored);
    return plan->sorted != NULL;
}

/* The first of the cursor's rows whose cell is not below `limit`, or with `is_past` is above it. Missing ones are last.
 */
static size_t find_edge(const Cursor *cursor, int column, Cell limit, bool is_past) {
    ColumnType type = table_of(cursor)->table->columns[column].type;
    size_t low = cursor->at, high = cursor->end;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        Cell cell = cursor->batch.columns[column][middle];
        if (!is_missing(cell) && cell_compare(type, cell, limit) < (int)is_past)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static int search(Cursor *cursor, const Plan *plan, sqlite3_value **values) {
    VirtualTable *self = table_of(cursor);
    for (int i = 0; i < self->table->column_count; i++)
        cursor->batch.columns[i] = plan->wanted & column_bit(i) ? plan->sorted->cells[plan->places[i]] : NULL;
    cursor->ids = self->session->has_row_ids ? plan->sorted->cells[plan->sorted->column_count - 1] : NULL;
    cursor->at = 0;
    cursor->end = (size_t)plan->sorted->row_count;
    for (int i = 0; i < plan->key_count; i++) {
        const Test *test = &plan->tests[plan->keys[i]];
        if (sqlite3_value_type(values[plan->keys[i]]) == SQLITE_NULL)
            cursor->end = cursor->at;
        Cell limit;
        Step step = read_operand(self, test, values[plan->keys[i]], &limit);
        if (step != STEP_MORE)
            return step == STEP_END ? SQLITE_OK : SQLITE_NOMEM;
        if (test->comparison != TEST_AT_MOST)
            cursor->at = find_edge(cursor, test->column, limit, false);
        if (test->comparison != TEST_AT_LEAST)
            cursor->end = find_edge(cursor, test->column, limit, true);
    }
    return SQLITE_OK;
}

static int begin_pass(sqlite3_vtab_cursor *base, int number, const char *unused, int count, sqlite3_value **values) {
    Cursor *cursor = (Cursor *)base;
    VirtualTable *self = table_of(cursor);
    Plan *plan = self->plans.items[number];
    (void)unused;
    end_pass(cursor);
    for (int i = 0; !plan->sorted && i < count; i++)
        if ((plan->tests[i].is_constant || !plan->was_streamed) &&
            !add_condition(self, &plan->tests[i], values[i], &cursor->conditions))
            return SQLITE_NOMEM;
    if (plan->was_streamed) {
        bool is_sorted = plan->sorted || sort_once(cursor, plan);
        return is_sorted ? search(cursor, plan, values) : failure(self->session);
    }
    plan->was_streamed = true;
    return stream(cursor, plan);
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **made) {
    (void)table;
    Cursor *cursor = new_zeroed(Cursor);
    *made = (sqlite3_vtab_cursor *)cursor;
    return cursor ? SQLITE_OK : SQLITE_NOMEM;
}

static int close_cursor(sqlite3_vtab_cursor *base) {
    end_pass((Cursor *)base);
    free(base);
    return SQLITE_OK;
}

static int next_row(sqlite3_vtab_cursor *base) {
    Cursor *cursor = (Cursor *)base;
    return ++cursor->at == cursor->end && cursor->scan ? next_batch(cursor) : SQLITE_OK;
}

static int is_at_end(sqlite3_vtab_cursor *base) {
    return ((Cursor *)base)->at >= ((Cursor *)base)->end;
}

/* As a JSON array, for json_each. */
static void give_words(sqlite3_context *result, const Words *words) {
    sqlite3_str *text = sqlite3_str_new(NULL);
    sqlite3_str_appendall(text, "[");
    for (size_t i = 0; i < words->count; i++)
        sqlite3_str_appendf(text, "%s%u", i ? "," : "", words->items[i]);
    sqlite3_str_appendall(text, "]");
    char *array = sqlite3_str_finish(text);
    if (array)
        sqlite3_result_text(result, array, -1, sqlite3_free);
    else
        sqlite3_result_error_nomem(result);
}

static int give_cell(sqlite3_vtab_cursor *base, sqlite3_context *result, int column) {
    const Cursor *cursor = (Cursor *)base;
    const Table *table = table_of(cursor)->table;
    if (column >= table->column_count)
        return SQLITE_OK;
    Cell cell = cursor->batch.columns[column][cursor->scan ? cursor->passing[cursor->at] : cursor->at];
    ColumnType type = table->columns[column].type;
    if (is_missing(cell))
        sqlite3_result_null(result);
    else if (type == TYPE_TEXT)
        sqlite3_result_text64(result, cell.text->bytes, cell.text->length, SQLITE_STATIC, SQLITE_UTF8);
    else if (type == TYPE_REAL)
        sqlite3_result_double(result, cell.real);
    else if (type == TYPE_WORDS)
        give_words(result, cell.words);
    else
        sqlite3_result_int64(result, cell.integer);
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id) {
    const Cursor *cursor = (Cursor *)base;
    SqlSession *session = table_of(cursor)->session;
    session->wants_row_ids = !session->has_row_ids;
    if (session->wants_row_ids)
        return SQLITE_ABORT;
    *id = cursor->scan ? (int64_t)(cursor->scan->position + cursor->passing[cursor->at])
                       : cursor->ids[cursor->at].integer;
    return SQLITE_OK;
}

const sqlite3_module SQL_TABLE_MODULE = {.xConnect = connect_table,
                                         .xBestIndex = plan_pass,
                                         .xDisconnect = disconnect,
                                         .xOpen = open_cursor,
                                         .xClose = close_cursor,
                                         .xFilter = begin_pass,
                                         .xNext = next_row,
                                         .xEof = is_at_end,
                                         .xColumn = give_cell,
                                         .xRowid = give_row_id};
