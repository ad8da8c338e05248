/* capture:recorded_totals(), and the files of each trace folder: what the profiler wrote, as it wrote it. */
#include <stdio.h>

#include "base/chars.h"
#include "base/files.h"
#include "query/capture_scan.h"
#include "source/folder/members.h"
#include "source/folder/stats.h"

static bool find_stats(const Domain *domain, Path *path) {
    return folder_find_stats(domain->path->bytes, domain->real_path, path);
}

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

static bool add_rows(Table *table, const Trace *trace, const char *file, const CodeRow *rows, size_t count,
                     sqtt_error *err) {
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

static bool add_totals(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    Capture *capture = trace->capture;
    StatsRows rows = {0};
    Tally tally = {0};
    Path path;
    bool ok = add_rows(table, trace, "code.json", trace->code.rows.items, trace->code.rows.count, err);
    if (ok && options->stats && find_stats(trace->domain, &path))
        ok = stats_read(&rows, path.string, &(Reading){capture->context, &capture->window, &tally, err})
                 ? add_rows(table, trace, path_base_name(path.string), rows.items, rows.count, err)
                 : capture_tolerates(capture, &tally, err);
    if (ok)
        capture_report(capture, trace->domain, PASS_STATS, 0, &tally);
    tally_clear(&tally);
    vec_free(&rows);
    return ok;
}

Table *query_recorded_totals(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &TOTAL_LAYOUT, add_totals, err);
}

static const char *kind_of_member(const char *name) {
    return starts_with(name, "source_") ? "source" : ends_with(name, ".json") ? "trace-file" : NULL;
}

/* What is no regular file, or leads out of the folder, is no part of the capture. */
bool domain_list_files(const Domain *domain, FileVisitor *visit, void *data, sqtt_error *err) {
    Listing listing = {0};
    Path path;
    bool ok = listing_read(&listing, domain->path->bytes, NULL, err);
    for (size_t i = 0; ok && i < listing.entries.count; i++) {
        const char *name = listing.entries.items[i].name, *kind = kind_of_member(name);
        if (kind && is_own_file(domain->path->bytes, name))
            ok = path_join(&path, domain->path->bytes, name, err) && visit(data, path.string, kind, err);
    }
    listing_free(&listing);
    if (!ok || !find_stats(domain, &path))
        return ok;
    Path parent;
    path_parent(&parent, path.string);
    return !is_own_file(parent.string, path_base_name(path.string)) || visit(data, path.string, "stats", err);
}
