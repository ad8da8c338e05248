/* capture:sources() */
#include "query/capture_scan.h"

typedef struct {
    const Text *domain, *path, *text;
    int64_t number;
} SourceRow;

static const Field FIELDS[] = {FIELD(TEXT, SourceRow, domain), FIELD(TEXT, SourceRow, path),
                               FIELD(INTEGER, SourceRow, number), FIELD(TEXT, SourceRow, text)};
static const Layout SOURCE_LAYOUT = LAYOUT(SourceRow, FIELDS);

typedef struct {
    Table *table;
    const Trace *trace;
    IntMap paths; /* a set of text ids */
} SourceRows;

static bool add_lines(void *data, const Text *path, const char *text, size_t length, sqtt_error *err) {
    SourceRows *rows = data;
    if (!intmap_put(&rows->paths, path->id, 1))
        return fail_memory(err);
    SourceRow row = {.domain = rows->trace->domain->name, .path = path};
    for (Chars rest = chars_without_prefix((Chars){text, text + length}, "\xEF\xBB\xBF"); chars_length(rest);) {
        Chars line = chars_take_until(&rest, '\n');
        line.end -= chars_end_with(line, "\r");
        row.number++;
        if (!(row.text = intern_chars(rows->table->context, line)))
            return fail_memory(err);
        if (!table_append_structs(rows->table, &SOURCE_LAYOUT, &row, 1, err))
            return false;
    }
    return true;
}

static bool add_sources(Table *table, const Question *question, sqtt_error *err) {
    if (question->capture->withholds_source)
        return true;
    const Trace *trace = question->trace;
    Tally tally = {0};
    Reading reading = trace_reading(trace, &tally, err);
    SourceRows rows = {table, .trace = trace};
    bool ok =
        trace->source->functions->read_snapshots(trace->source, add_lines, &rows, &reading) &&
        source_tree_read(&question->capture->inputs->sources, &trace->code, &rows.paths, add_lines, &rows, &reading);
    intmap_free(&rows.paths);
    domain_report(trace->domain, PASS_SOURCES, 0, &tally);
    return ok;
}

static Table *query_sources(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &SOURCE_LAYOUT, add_sources, err);
}

const Query QUERY_SOURCES = {"sources", query_sources, NO_OPTIONS};
