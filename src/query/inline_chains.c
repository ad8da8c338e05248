/* capture:inline_chains() */
#include "query/capture_scan.h"

typedef struct {
    const CodeRow *code;
    const Text *domain, *location, *path;
    int64_t depth, number;
    bool is_outermost;
} ChainRow;

static const Field FIELDS[] = {
    FIELD(TEXT, ChainRow, domain),
    FIELD_VIA(INTEGER, ChainRow, code, line),
    FIELD(INTEGER, ChainRow, depth),
    FIELD(TEXT, ChainRow, location),
    FIELD(TEXT, ChainRow, path),
    FIELD(INTEGER, ChainRow, number),
    FIELD(BOOLEAN, ChainRow, is_outermost),
};
static const Layout CHAIN_LAYOUT = LAYOUT(ChainRow, FIELDS);

/* Sets *number to the line, or to MISSING. NULL if memory ran out. */
static const Text *path_of(Context *context, Chars location, int64_t *number) {
    Chars digits = chars_final_digits(location), path = {location.start, digits.start};
    if (!chars_end_with(path, ":") || !chars_length(digits) || !read_decimal(&digits.start, number))
        *number = MISSING;
    path.end = *number != MISSING ? path.end - 1 : location.end - (chars_end_with(location, ":?") ? 2 : 0);
    return intern_chars(context, path);
}

static bool add_chain(Table *table, ChainRow row, sqtt_error *err) {
    Chars location;
    for (const char *rest = row.code->source->bytes; chain_next(&rest, &location); row.depth++) {
        row.location = intern_chars(table->context, location);
        row.path = path_of(table->context, location, &row.number);
        row.is_outermost = !rest;
        if (!row.location || !row.path)
            return fail_memory(err);
        if (!table_append_structs(table, &CHAIN_LAYOUT, &row, 1, err))
            return false;
    }
    return true;
}

static bool add_chains(Table *table, const Question *question, sqtt_error *err) {
    const CodePart *part = capture_code_part(question->capture, question->trace, err);
    bool ok = part != NULL;
    for (size_t i = 0; ok && i < part->code.rows.count; i++) {
        ChainRow row = {.code = &part->code.rows.items[i], .domain = question->trace->domain->name};
        ok = !row.code->source || !part_lists(part, i) || add_chain(table, row, err);
    }
    result_release(part);
    return ok;
}

static Table *query_inline_chains(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &CHAIN_LAYOUT, add_chains, err);
}

const Query QUERY_INLINE_CHAINS = {"inline_chains", query_inline_chains, NO_OPTIONS};
