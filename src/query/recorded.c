/* capture:recorded_totals(): what the profiler wrote, as it wrote it. */
#include "query/capture_scan.h"

typedef struct {
    QueryOptions query;
    bool stats; /* read the stats CSV too */
} TotalOptions;

typedef struct {
    const CodeRow *code;
    const Text *domain, *file;
    int64_t line;
    Cost cost;
} TotalRow;

static const Field TOTAL_FIELDS[] = {
    FIELD(TEXT, TotalRow, domain),
    FIELD(TEXT, TotalRow, file),
    FIELD(INTEGER, TotalRow, line),
    FIELD_VIA(INTEGER, TotalRow, code, code_object),
    FIELD_VIA(INTEGER, TotalRow, code, address),
    FIELD_VIA(TEXT, TotalRow, code, text),
    FIELD_VIA_AS("function", TEXT, TotalRow, code, function_name),
    FIELD_AS("hits", INTEGER, TotalRow, cost.hits),
    FIELD_AS("latency", INTEGER, TotalRow, cost.latency),
    FIELD_AS("stall", INTEGER, TotalRow, cost.stall),
    FIELD_AS("idle", INTEGER, TotalRow, cost.idle),
};
static const Layout TOTAL_LAYOUT = LAYOUT(TotalRow, TOTAL_FIELDS);

static bool add_rows(void *data, const char *file, const CodeRow *rows, size_t count, sqtt_error *err) {
    Table *table = ((const DomainRows *)data)->table;
    const Trace *trace = ((const DomainRows *)data)->trace;
    TotalRow row = {.domain = trace->domain->name, .file = intern_string(table->context, file)};
    bool ok = row.file || fail_memory(err);
    for (size_t i = 0; ok && i < count; i++) {
        row.code = &rows[i];
        row.line = rows == trace->code.rows.items ? rows[i].line : MISSING;
        row.cost = rows[i].cost;
        ok = table_append_structs(table, &TOTAL_LAYOUT, &row, 1, err);
    }
    return ok;
}

static bool add_totals(Table *table, const Question *question, sqtt_error *err) {
    const Trace *trace = question->trace;
    DomainRows rows = {table, trace};
    Description origin = trace_describe(trace, PART_CODE, 0);
    if (!add_rows(&rows, path_base_name(origin.text), trace->code.rows.items, trace->code.rows.count, err))
        return false;
    if (!((const TotalOptions *)question->options)->stats || !trace->source->functions->read_totals)
        return true;
    Tally tally = {0};
    Reading reading = trace_reading(trace, &tally, err);
    bool ok = trace->source->functions->read_totals(trace->source, add_rows, &rows, &reading);
    if (ok)
        domain_report(trace->domain, PASS_STATS, 0, &tally);
    tally_clear(&tally);
    return ok;
}

static Table *query_recorded_totals(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &TOTAL_LAYOUT, add_totals, err);
}

const Query QUERY_RECORDED_TOTALS = {"recorded_totals", query_recorded_totals,
                                     OPTIONS(TotalOptions, FLAG_OPTION(TotalOptions, stats))};
