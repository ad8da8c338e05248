#include "source/folder/code_file.h"

#include "format/json.h"

#include "source/folder/code_funcmap.h"

/* The columns of a row. Layout V2 has its own meaning for CODE_OBJECT and ADDRESS, and V2 and V3a end at LATENCY. */
enum { ISA, CLASS, LINE, SOURCE, CODE_OBJECT, ADDRESS, HITS, LATENCY, STALL, IDLE, COLUMNS };
enum { MAX_ROWS = 1 << 28, LINE_SLACK = 4096 };

typedef struct {
    const Text *text, *source;
    int64_t numbers[COLUMNS];
} RawRow;

/* A number other than 0 beyond the usual columns. The header, which says what it is, may come after the rows. */
typedef struct {
    uint32_t row, column, item; /* the last is its place in a list */
    int64_t value;
} Extra;

enum { ISSUED, STALLED, REASONS, SAMPLE_COLUMNS };

typedef struct {
    VEC(RawRow) rows;
    VEC(Extra) extras;
    uint32_t sample_columns[SAMPLE_COLUMNS];
    bool has_header, has_top_n;
    cJSON *funcmap_tables; /* an object that gathers the sqtt_funcmap* members */
    cJSON *kernels;
} RawCode;

static void read_extra(Json *json, RawCode *raw, Extra extra) {
    if (!json_number(json) || !parse_decimal(json->text.bytes, &extra.value) || !extra.value)
        return;
    if (!vec_push(&raw->extras, extra))
        json_fail_memory(json);
}

static void read_extra_column(Json *json, RawCode *raw, int column) {
    Extra extra = {(uint32_t)raw->rows.count, (uint32_t)column, 0, 0};
    if (json_peek(json) != '[') {
        is_digit(json_peek(json)) ? read_extra(json, raw, extra) : json_skip(json);
        return;
    }
    for (JsonList items = json_array(json); json_element(json, &items); extra.item++)
        is_digit(json_peek(json)) && extra.item < STALL_REASON_COUNT ? read_extra(json, raw, extra) : json_skip(json);
}

static void read_header(Json *json, RawCode *raw) {
    static const char *const names[SAMPLE_COLUMNS] = {"PC_Issued", "PC_Stalled", "Stall_Reasons"};
    uint32_t column = 0;
    raw->has_header = true;
    for (JsonList list = json_array(json); json_element(json, &list); column++) {
        bool is_name = json_peek(json) == '"' ? json_string(json) : (json_skip(json), false);
        for (int i = 0; is_name && i < SAMPLE_COLUMNS; i++)
            raw->sample_columns[i] = json_text_is(json, names[i]) ? column : raw->sample_columns[i];
    }
}

static void read_row(Json *json, RawCode *raw, Context *context) {
    RawRow row = {0};
    for (int column = 0; column < COLUMNS; column++)
        row.numbers[column] = MISSING;
    int column = 0;
    for (JsonList fields = json_array(json); json_element(json, &fields); column += column < INT16_MAX) {
        if (column == ISA || column == SOURCE)
            *(column == ISA ? &row.text : &row.source) = json_interned(json, context);
        else if (column >= COLUMNS)
            read_extra_column(json, raw, column);
        else if (column == CLASS || json_peek(json) == 'n' || (column == LINE && json_peek(json) == '-'))
            json_skip(json);
        else
            row.numbers[column] = (int64_t)json_unsigned(json, column == ADDRESS ? UINT64_MAX : MAX_CYCLE);
    }
    if (column <= LATENCY)
        json_fail(json, "a row of code has %d columns instead of 8 or more", column);
    else if (raw->rows.count == MAX_ROWS)
        json_fail(json, "there are more than %d rows of code", MAX_ROWS);
    else if (!vec_push(&raw->rows, row))
        json_fail_memory(json);
}

static void gather_funcmap_table(Json *json, RawCode *raw) {
    char key[32] = {0};
    memcpy(key, json->text.bytes, min_size(json->text.length, sizeof key - 1));
    cJSON *table = json_subtree(json);
    if (!raw->funcmap_tables)
        raw->funcmap_tables = cJSON_CreateObject();
    if (!cJSON_AddItemToObject(raw->funcmap_tables, key, table)) {
        cJSON_Delete(table);
        json_fail_memory(json);
    }
}

static bool parse(RawCode *raw, const char *path, const Reading *reading) {
    Json storage, *json = &storage;
    json_open_whole(json, path, reading);
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (json_text_is(json, "code")) {
            for (JsonList rows = json_array(json); json_element(json, &rows);)
                read_row(json, raw, reading->context);
        } else if (json_text_is(json, "header") && json_peek(json) == '[') {
            read_header(json, raw);
        } else if (starts_with(json->text.bytes, "sqtt_funcmap")) {
            gather_funcmap_table(json, raw);
        } else if (json_text_is(json, "kernels") && !raw->kernels) {
            raw->kernels = json_subtree(json);
        } else {
            raw->has_header |= json_text_is(json, "header") || json_text_is(json, "version");
            raw->has_top_n |= json_text_is(json, "top_n");
            json_skip(json);
        }
    }
    json_expect_end(json);
    return json_close(json);
}

/* The Python writer puts '_' before a label that lacks one; its "kernels" has the true names. */
static bool index_true_names(IntMap *names, const cJSON *kernels, Context *context) {
    const cJSON *kernel;
    cJSON_ArrayForEach(kernel, kernels) {
        const char *name = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(kernel, "name"));
        if (!name || name[0] == '_')
            continue;
        const Text *label = intern_format(context, "_%s", name), *symbol = intern_string(context, name);
        if (!label || !symbol || !intmap_put_pointer(names, label->id, symbol))
            return false;
    }
    return true;
}

static bool add_function(Code *code, const CodeRow *label, bool is_v2, const IntMap *true_names, Context *context) {
    const char *name = label->text->bytes + 1;
    name += strspn(name, " ");
    /* V2 has comments too, and the Python writer has rows for the targets of branches. */
    if (!*name || (is_v2 && strchr(name, ' ')) || starts_with(name, "label") || starts_with(name, "_label") ||
        starts_with(name, "_.L") || starts_with(name, ".L"))
        return true;
    CodeFunction function = {intern_string(context, name), label->source, label->code_object, label->address, MISSING};
    if (!function.symbol)
        return false;
    const Text *true_name = intmap_get_pointer(true_names, function.symbol->id);
    if (true_name)
        function.symbol = true_name;
    return vec_push(&code->functions, function);
}

static CodeRow interpret(const RawRow *raw, size_t position, bool is_v2) {
    const int64_t *numbers = raw->numbers;
    return (CodeRow){
        .text = raw->text,
        .source = raw->source->length ? raw->source : NULL,
        .line = is_v2 ? (int64_t)position : numbers[LINE],
        .code_object = is_v2 || !numbers[CODE_OBJECT] ? MISSING : numbers[CODE_OBJECT],
        .address = is_v2 ? MISSING : numbers[ADDRESS],
        .cost = {numbers[HITS], numbers[LATENCY], numbers[STALL], numbers[IDLE], 0},
        .function = NO_FUNCTION,
    };
}

static bool add_instruction(Code *code, CodeRow row, size_t small_lines, const char *path, Tally *tally) {
    if (!row.text->length && row.code_object == MISSING && !row.address)
        return row.line == MISSING || code_map_line(code, row.line, UNMATCHED_ROW, small_lines);
    if (code->functions.count && vec_last(&code->functions)->code_object == row.code_object &&
        vec_last(&code->functions)->address <= row.address) {
        row.function = (int32_t)code->functions.count - 1;
        vec_last(&code->functions)->last_address = max_i64(vec_last(&code->functions)->last_address, row.address);
    }
    code->has_source |= row.source != NULL;
    code->has_all_totals &= row.cost.hits != MISSING && row.cost.latency != MISSING && row.cost.stall != MISSING &&
                            row.cost.idle != MISSING;
    if (row.line != MISSING) {
        if (code_row_of_line(code, (uint64_t)row.line) >= 0)
            tally_add(tally, DIAGNOSTIC_DUPLICATE_LINE, "%s: line %lld", path, (long long)row.line);
        else if (!code_map_line(code, row.line, (int32_t)code->rows.count, small_lines))
            return false;
    }
    return vec_push(&code->rows, row);
}

/* Takes the extras of one raw row, from *next on. They count if it became the last instruction. */
static bool add_samples(Code *code, const RawCode *raw, size_t row, bool is_instruction, size_t *next) {
    RowSamples samples = {.row = code->rows.count - 1};
    for (; *next < raw->extras.count && raw->extras.items[*next].row == row; ++*next) {
        Extra extra = raw->extras.items[*next];
        if (extra.column == raw->sample_columns[REASONS])
            samples.reasons[extra.item] = extra.value;
        else if (extra.column == raw->sample_columns[ISSUED] || extra.column == raw->sample_columns[STALLED])
            *(extra.column == raw->sample_columns[ISSUED] ? &samples.issued : &samples.stalled) = extra.value;
    }
    return !is_instruction || !(samples.issued || samples.stalled) || vec_push(&code->samples, samples);
}

static bool add_row(Code *code, CodeRow row, bool is_v2, const IntMap *true_names, size_t count, const char *path,
                    const Reading *reading) {
    if (row.text->bytes[0] == ';')
        return add_function(code, &row, is_v2, true_names, reading->context);
    return starts_with(row.text->bytes, "label") ||
           add_instruction(code, row, 4 * count + LINE_SLACK, path, reading->tally);
}

bool code_from_rows(Code *code, const CodeRow *rows, size_t count, const char *path, const Reading *reading) {
    bool ok = true;
    code->present = code->has_all_totals = true;
    for (size_t i = 0; ok && i < count && i < MAX_ROWS; i++)
        ok = add_row(code, rows[i], false, &(IntMap){0}, count, path, reading);
    code->has_all_totals &= code->rows.count > 0;
    return (ok && code_index_functions(code)) || fail_memory(reading->err);
}

static bool build(Code *code, const RawCode *raw, bool is_v2, const char *path, const Reading *reading) {
    IntMap true_names = {0};
    bool ok = index_true_names(&true_names, raw->kernels, reading->context);
    code->has_all_totals = true;
    for (size_t i = 0, next_extra = 0; ok && i < raw->rows.count; i++) {
        size_t before = code->rows.count;
        ok =
            add_row(code, interpret(&raw->rows.items[i], i, is_v2), is_v2, &true_names, raw->rows.count, path, reading);
        ok = ok && (!raw->extras.count || add_samples(code, raw, i, code->rows.count > before, &next_extra));
    }
    code->has_all_totals &= code->rows.count > 0;
    intmap_free(&true_names);
    return (ok && code_index_functions(code) && code_funcmaps_build(code, raw->funcmap_tables, path, reading)) ||
           fail_memory(reading->err);
}

bool code_read(Code *code, const char *path, bool *is_v2, const Reading *reading) {
    RawCode raw = {0};
    bool ok = parse(&raw, path, reading);
    code->present = true;
    *is_v2 = !raw.has_header && (*is_v2 || raw.has_top_n);
    ok = ok && build(code, &raw, *is_v2, path, reading);
    vec_free(&raw.rows);
    vec_free(&raw.extras);
    cJSON_Delete(raw.funcmap_tables);
    cJSON_Delete(raw.kernels);
    return ok;
}
