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

static bool add_chain(Table *table, ChainRow row, sqtt_error *err) {
    Chars location;
    for (const char *rest = row.code->source->bytes; chain_next(&rest, &location); row.depth++) {
        if (!(row.location = intern_chars(table->context, location)))
            return fail_memory(err);
        const char *colon = strrchr(row.location->bytes, ':');
        bool has_number = colon && parse_decimal(colon + 1, &row.number);
        row.number = has_number ? row.number : MISSING;
        bool has_line = has_number || (colon && !strcmp(colon, ":?"));
        row.path = has_line ? intern_chars(table->context, (Chars){row.location->bytes, colon}) : row.location;
        row.is_outermost = !rest;
        if (!row.path)
            return fail_memory(err);
        if (!table_append_structs(table, &CHAIN_LAYOUT, &row, 1, err))
            return false;
    }
    return true;
}

static bool add_chains(Table *table, const Question *question, sqtt_error *err) {
    const Trace *trace = question->trace;
    for (size_t i = 0; i < trace->code.rows.count; i++) {
        const CodeRow *code = &trace->code.rows.items[i];
        if (code->source && !add_chain(table, (ChainRow){.code = code, .domain = trace->domain->name}, err))
            return false;
    }
    return true;
}

Table *query_inline_chains(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &CHAIN_LAYOUT, add_chains, err);
}
