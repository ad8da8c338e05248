/* capture:sources() */
#include <unistd.h>

#include "base/files.h"
#include "query/capture_scan.h"
#include "source/folder/snapshots.h"

typedef struct {
    const Text *domain, *path, *text;
    int64_t number;
} SourceRow;

typedef VEC(SourceRow) SourceRows;

static bool add_lines(SourceRows *rows, SourceRow row, Buffer *contents, Context *context) {
    const char *at = buffer_string(contents), *end = at + contents->length;
    for (read_prefix(&at, "\xEF\xBB\xBF"); at < end;) {
        const char *newline = memchr(at, '\n', (size_t)(end - at)), *stop = newline ? newline : end;
        row.number++;
        row.text = intern(context, at, (size_t)(stop - at) - (stop > at && stop[-1] == '\r'));
        if (!row.text || !vec_push(rows, row))
            return false;
        at = stop + 1;
    }
    return true;
}

/* A copy that is not there is common, since people leave sources out of the captures that they share. */
static bool add_snapshot(SourceRows *rows, const Trace *trace, int folder, Snapshot snapshot, sqtt_error *err) {
    const char *folder_path = trace->domain->path->bytes;
    int64_t size;
    Path path;
    if (!size_of_member(folder_path, folder, "snapshots.json", snapshot.copy->bytes, &size, err))
        return false;
    Buffer contents = {0};
    SourceRow row = {.domain = trace->domain->name, .path = snapshot.path};
    bool ok = size == MISSING || (path_join(&path, folder_path, snapshot.copy->bytes, err) &&
                                  file_read_whole(&contents, path.string, err) &&
                                  (add_lines(rows, row, &contents, trace_context(trace)) || fail_memory(err)));
    buffer_free(&contents);
    return ok;
}

static const Field FIELDS[] = {FIELD(TEXT, SourceRow, domain), FIELD(TEXT, SourceRow, path),
                               FIELD(INTEGER, SourceRow, number), FIELD(TEXT, SourceRow, text)};
static const Layout SOURCE_LAYOUT = LAYOUT(SourceRow, FIELDS);

static bool add_sources(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    (void)options;
    const char *folder_path = trace->domain->path->bytes;
    if (!path_exists(folder_path, "snapshots.json"))
        return true;
    Capture *capture = trace->capture;
    Tally tally = {0};
    Snapshots snapshots = {0};
    SourceRows rows = {0};
    Path path;
    int folder = open_folder(folder_path, err);
    bool ok = folder >= 0 && path_join(&path, folder_path, "snapshots.json", err) &&
              snapshots_read(&snapshots, path.string, &(Reading){capture->context, &capture->window, &tally, err});
    for (size_t i = 0; ok && i < snapshots.count; i++)
        ok = add_snapshot(&rows, trace, folder, snapshots.items[i], err) || capture_tolerates(capture, &tally, err);
    ok = (ok || capture_tolerates(capture, &tally, err)) &&
         table_append_structs(table, &SOURCE_LAYOUT, rows.items, rows.count, err);
    capture_report(capture, trace->domain, PASS_SOURCES, 0, &tally);
    if (folder >= 0)
        close(folder);
    vec_free(&snapshots);
    vec_free(&rows);
    return ok;
}

Table *query_sources(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &SOURCE_LAYOUT, add_sources, err);
}
