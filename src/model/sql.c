#include <time.h>

#include "model/sql_functions.h"
#include "model/sql_table.h"

enum { STEPS_PER_CHECK = 10000 };

typedef struct {
    SqlSession session;
    sqlite3 *database;
    sqlite3_stmt *statement;
    SqlOffer *offers;
    time_t deadline; /* or 0 */
    bool adds_up;    /* the query calls sum, total or count */
} Query;

static bool fail_query(Query *query, sqtt_error *err) {
    if (query->session.has_failed) {
        *err = query->session.error;
        return false;
    }
    if (!query->database || sqlite3_errcode(query->database) == SQLITE_NOMEM)
        return fail_memory(err);
    if (!context_proceed(query->session.request->context, err))
        return false;
    if (sqlite3_errcode(query->database) == SQLITE_INTERRUPT)
        return fail(err, SQTT_ERROR_ARGUMENT, "SQL: the query takes too long");
    if (sqlite3_errcode(query->database) == SQLITE_AUTH)
        return fail(err, SQTT_ERROR_ARGUMENT, "SQL: a query can only read");
    return fail(err, SQTT_ERROR_ARGUMENT, "SQL: %s", sqlite3_errmsg(query->database));
}

static int should_stop(void *data) {
    const Query *query = data;
    return atomic_load(&query->session.request->context->interrupted) ||
           (query->deadline && time(NULL) > query->deadline);
}

/* What writes is refused by sqlite3_stmt_readonly. These two pass for reading. */
static int authorize(void *data, int action, const char *first, const char *second, const char *schema,
                     const char *view) {
    Query *query = data;
    (void)schema, (void)view;
    if (action == SQLITE_FUNCTION)
        query->adds_up |= !strcmp(second, "sum") || !strcmp(second, "total") || !strcmp(second, "count");
    return action == SQLITE_ATTACH || (action == SQLITE_PRAGMA && sqlite3_stricmp(first, "table_info") != 0)
               ? SQLITE_DENY
               : SQLITE_OK;
}

static bool open_database(Query *query, sqtt_error *err) {
    const SqlRequest *request = query->session.request;
    if (!(query->offers = new_array(SqlOffer, request->table_count)))
        return fail_memory(err);
    if (sqlite3_open_v2(":memory:", &query->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) != SQLITE_OK)
        return fail_query(query, err);
    for (size_t i = 0; i < request->table_count; i++) {
        query->offers[i] = (SqlOffer){&query->session, &request->tables[i]};
        if (sqlite3_create_module(query->database, request->tables[i].name, &SQL_TABLE_MODULE, &query->offers[i]))
            return fail_memory(err);
    }
    if (!add_sql_functions(query->database))
        return fail_memory(err);
    query->deadline = request->most_seconds ? time(NULL) + request->most_seconds : 0;
    /* Otherwise a misspelt column in double quotes would be a string. */
    sqlite3_db_config(query->database, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_progress_handler(query->database, STEPS_PER_CHECK, should_stop, query);
    sqlite3_set_authorizer(query->database, authorize, query);
    return true;
}

static bool prepare(Query *query, sqtt_error *err) {
    const char *rest;
    if (sqlite3_prepare_v2(query->database, query->session.request->query, -1, &query->statement, &rest) != SQLITE_OK)
        return fail_query(query, err);
    sqlite3_stmt *another = NULL;
    bool has_more = sqlite3_prepare_v2(query->database, rest, -1, &another, NULL) != SQLITE_OK || another;
    sqlite3_finalize(another);
    if (!query->statement || has_more)
        return fail(err, SQTT_ERROR_ARGUMENT, "SQL: expected one statement");
    return (sqlite3_stmt_readonly(query->statement) && sqlite3_column_count(query->statement)) ||
           fail(err, SQTT_ERROR_ARGUMENT, "SQL: a query can only read");
}

static int bind_value(sqlite3_stmt *statement, int position, const SqlParameter *parameter) {
    Cell value = parameter->value;
    if (is_missing(value))
        return sqlite3_bind_null(statement, position);
    if (parameter->type == TYPE_TEXT)
        return sqlite3_bind_text64(statement, position, value.text->bytes, value.text->length, SQLITE_STATIC,
                                   SQLITE_UTF8);
    return parameter->type == TYPE_REAL ? sqlite3_bind_double(statement, position, value.real)
                                        : sqlite3_bind_int64(statement, position, value.integer);
}

/* SQLite would take one that has no value for NULL, and give no rows in silence. */
static bool bind_parameters(Query *query, sqtt_error *err) {
    const SqlRequest *request = query->session.request;
    for (int position = 1; position <= sqlite3_bind_parameter_count(query->statement); position++) {
        const char *name = sqlite3_bind_parameter_name(query->statement, position);
        bool is_named = name && *name != '?';
        const SqlParameter *found = NULL;
        for (size_t i = 0; i < request->parameter_count; i++) {
            const SqlParameter *own = &request->parameters[i];
            found = (own->name ? is_named && !strcmp(own->name, name + 1) : !is_named && own->position == position)
                        ? own
                        : found;
        }
        if (!found && is_named)
            return fail(err, SQTT_ERROR_ARGUMENT, "SQL: the parameter %s has no value", name);
        if (!found)
            return fail(err, SQTT_ERROR_ARGUMENT, "SQL: parameter %d has no value", position);
        if (bind_value(query->statement, position, found) != SQLITE_OK)
            return fail_query(query, err);
    }
    return true;
}

/* A name that is taken gets a number. */
static bool add_columns(Table *table, sqlite3_stmt *statement, sqtt_error *err) {
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *name = sqlite3_column_name(statement, i), *declared = sqlite3_column_decltype(statement, i);
        Column column = {.name = name ? intern_string(table->context, name) : NULL,
                         .type = declared && starts_with(declared, "BOOLEAN") ? TYPE_BOOLEAN : TYPE_INTEGER,
                         .adds_up = declared && strstr(declared, SQL_TOTAL_MARK),
                         .is_untyped = true};
        for (int number = 2; column.name && table_find_column(table, column.name) != NO_COLUMN; number++)
            column.name = intern_format(table->context, "%s_%d", name, number);
        if (!table_add_column(table, column, err))
            return false;
    }
    return true;
}

/* A column has the widest type of its values: truth, a whole number, a real one, or text. False if memory ran out. */
static bool widen(Table *table, int column, ColumnType type) {
    ColumnType before = table->columns[column].type;
    table->columns[column].type = type;
    for (Cell *cell = table->cells[column]; cell < table->cells[column] + table->row_count; cell++) {
        if (is_missing(*cell) || type == TYPE_INTEGER)
            continue;
        *cell = type == TYPE_REAL     ? real_cell((double)cell->integer)
                : before == TYPE_REAL ? text_cell(intern_format(table->context, "%.15g", cell->real))
                                      : text_cell(intern_format(table->context, "%lld", (long long)cell->integer));
        if (is_missing(*cell))
            return false;
    }
    return true;
}

static bool take_cell(Table *table, int column, sqlite3_stmt *statement) {
    static const int widths[TYPE_COUNT] = {[TYPE_BOOLEAN] = 0, [TYPE_INTEGER] = 1, [TYPE_REAL] = 2, [TYPE_TEXT] = 3};
    Cell *cell = &table->cells[column][table->row_count];
    int given = sqlite3_column_type(statement, column);
    *cell = MISSING_CELL;
    if (given == SQLITE_NULL)
        return true;
    ColumnType type = given == SQLITE_FLOAT ? TYPE_REAL : TYPE_TEXT;
    if (given == SQLITE_INTEGER)
        type = (uint64_t)sqlite3_column_int64(statement, column) > 1 ? TYPE_INTEGER : TYPE_BOOLEAN;
    if (widths[type] > widths[table->columns[column].type] && !widen(table, column, type))
        return false;
    table->columns[column].is_untyped = false;
    type = table->columns[column].type;
    if (type != TYPE_TEXT) {
        *cell = type == TYPE_REAL ? real_cell(sqlite3_column_double(statement, column))
                                  : integer_cell(sqlite3_column_int64(statement, column));
        return true;
    }
    const unsigned char *text = sqlite3_column_text(statement, column);
    *cell = text_cell(text ? intern(table->context, text, (size_t)sqlite3_column_bytes(statement, column)) : NULL);
    return !is_missing(*cell);
}

/* Which columns are sums is not known. If the query adds up at all, each whole number that it works out may be one. */
static void mark_partial(Table *table, const Query *query) {
    table_note_gaps(table, query->session.gaps);
    for (int i = 0; query->session.gaps && i < table->column_count; i++) {
        Column *column = &table->columns[i];
        if (is_numeric(column->type) && !sqlite3_column_decltype(query->statement, i)) {
            column->is_from_partial = true;
            column->partial |= query->adds_up && column->type == TYPE_INTEGER;
        }
    }
}

static bool take_rows(Table *table, Query *query, sqtt_error *err) {
    int status;
    for (; (status = sqlite3_step(query->statement)) == SQLITE_ROW; table->row_count++) {
        if (table->row_count && table->row_count == query->session.request->most_rows)
            return fail(err, SQTT_ERROR_ARGUMENT, "SQL: the query has over %lld rows; group them, or add a LIMIT",
                        (long long)table->row_count);
        if (!table_reserve(table, (size_t)table->row_count + 1, err))
            return false;
        for (int column = 0; column < table->column_count; column++)
            if (!take_cell(table, column, query->statement))
                return fail_memory(err);
    }
    mark_partial(table, query);
    return status == SQLITE_DONE || fail_query(query, err);
}

static Table *run(Query *query, sqtt_error *err) {
    Table *table = NULL;
    if (open_database(query, err) && prepare(query, err) && bind_parameters(query, err))
        table = table_new(query->session.request->context, err);
    table = table_if(table, table && add_columns(table, query->statement, err) && take_rows(table, query, err));
    sqlite3_finalize(query->statement);
    sqlite3_close(query->database);
    free(query->offers);
    return table;
}

Table *table_from_sql(const SqlRequest *request, sqtt_error *err) {
    Query query = {.session.request = request};
    Table *table = run(&query, err);
    return table || !query.session.wants_row_ids ? table
                                                 : run(&(Query){.session = {request, .has_row_ids = true}}, err);
}
