/* include/sqtt/capture.h */
#include "sqtt/capture.h"

#include "query/query.h"

struct sqtt_rows {
    Scan *scan;
    size_t row;
};

_Static_assert((int)SQTT_TYPE_WORDS == (int)TYPE_WORDS, "the public types mirror ColumnType");

/* The value of "name=value", or NULL for another option. */
static const char *value_of(const char *option, const char *name) {
    return read_prefix(&option, name) && read_prefix(&option, "=") ? option : NULL;
}

/* The position of the option's value among `choices`, or -1. */
static int choice_of(const char *option, const char *name, const char *const *choices) {
    const char *value = value_of(option, name);
    for (int i = 0; value && choices[i]; i++)
        if (!strcmp(value, choices[i]))
            return i;
    return -1;
}

static bool fail_option(sqtt_error *err, const char *option) {
    return fail(err, SQTT_ERROR_ARGUMENT, "\"%s\" is not a valid option here", option);
}

static bool read_open_options(CaptureOptions *options, Context *context, const char *const *words, sqtt_error *err) {
    for (; words && *words; words++) {
        const char *equals = strchr(*words, '=');
        const OpenOption *option = open_option_named(*words, strcspn(*words, "="));
        if (!option)
            return fail_option(err, *words);
        if (!options_set(options, context, option, equals ? equals + 1 : NULL, err))
            return false;
    }
    return true;
}

sqtt_capture *sqtt_capture_open(const char *path, const char *const *options, sqtt_error *err) {
    Context *context = context_new();
    if (!context) {
        fail_memory(err);
        return NULL;
    }
    CaptureOptions chosen = {0};
    Capture *capture =
        read_open_options(&chosen, context, options, err) ? capture_open(context, &path, 1, &chosen, err) : NULL;
    options_free(&chosen);
    context_release(context);
    return (sqtt_capture *)capture;
}

void sqtt_capture_close(sqtt_capture *capture) {
    capture_release((Capture *)capture);
}

/* Takes the table, which may be NULL after a failure. */
static sqtt_rows *rows_of(Table *table, sqtt_error *err) {
    Scan *scan = table ? scan_open(table, ALL_COLUMNS, NULL, err) : NULL;
    table_release(table);
    sqtt_rows *rows = scan ? malloc(sizeof *rows) : NULL;
    if (rows)
        *rows = (sqtt_rows){.scan = scan};
    else if (scan && !fail_memory(err))
        scan_close(scan);
    return rows;
}

sqtt_rows *sqtt_capture_rows(sqtt_capture *capture, const char *table, sqtt_error *err) {
    for (const NamedQuery *named = TABLE_QUERIES; named->name; named++)
        if (!strcmp(named->name, table))
            return rows_of(named->query((Capture *)capture, &(QueryOptions){0}, err), err);
    error_set(err, SQTT_ERROR_ARGUMENT, "a capture has no table \"%s\"", table);
    return NULL;
}

static bool read_stack_option(StackOptions *options, const char *option, sqtt_error *err) {
    int by = choice_of(option, "by", STACKS_BY_NAMES), metric = choice_of(option, "metric", METRIC_NAMES);
    if (by >= 0)
        options->by = (StacksBy)by;
    else if (metric >= 0)
        options->metric = (Metric)metric;
    else if (choice_of(option, "sample_kind", SAMPLE_KIND_NAMES) >= 0)
        options->sample_kind = (SampleKind)choice_of(option, "sample_kind", SAMPLE_KIND_NAMES);
    else if (!strcmp(option, "isa"))
        options->isa = true;
    else if (!strcmp(option, "states"))
        options->states = true;
    else if (!strcmp(option, "whole_wave"))
        options->query.whole_wave = true;
    else
        return fail_option(err, option);
    return true;
}

sqtt_rows *sqtt_capture_stacks(sqtt_capture *capture, const char *const *options, sqtt_error *err) {
    StackOptions chosen = {0};
    for (; options && *options; options++)
        if (!read_stack_option(&chosen, *options, err))
            return NULL;
    Profile *profile = query_stacks((Capture *)capture, &chosen, err);
    Table *nodes = profile ? profile_nodes(profile, err) : NULL;
    profile_free(profile);
    return rows_of(nodes, err);
}

void sqtt_rows_close(sqtt_rows *rows) {
    if (rows)
        scan_close(rows->scan);
    free(rows);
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
    Step step = scan_next(rows->scan, err);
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
