/* capture:files() and capture:dispatch_links(): what the inputs hold besides trace folders, and how it all relates. */
#include <sys/stat.h>

#include "decode/dispatch_links.h"
#include "query/capture_scan.h"

typedef struct {
    const Text *path, *kind, *run;
    int64_t bytes;
} FileRow;

static const Field FILE_FIELDS[] = {FIELD(TEXT, FileRow, path), FIELD(TEXT, FileRow, kind),
                                    FIELD(INTEGER, FileRow, bytes), FIELD(TEXT, FileRow, run)};
static const Layout FILE_LAYOUT = LAYOUT(FileRow, FILE_FIELDS);

static bool add_file(Table *table, const char *path, const char *source, const char *kind, const Text *run,
                     sqtt_error *err) {
    struct stat status;
    FileRow row = {intern_string(table->context, path), intern_string(table->context, kind), run,
                   stat(source, &status) ? MISSING : status.st_size};
    return ((row.path && row.kind) || fail_memory(err)) && table_append_structs(table, &FILE_LAYOUT, &row, 1, err);
}

Table *query_files(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    (void)options;
    const Discovery *found = &capture->found;
    Table *table = table_from_structs(capture->context, &FILE_LAYOUT, NULL, 0, err);
    bool ok = table && capture_list_runs(capture, err);
    for (const HostRun *run = capture->runs.items; ok && run && run < capture->runs.items + capture->runs.count;
         run++) {
        for (size_t i = 0; ok && i < run->files.count; i++) {
            const SideFile *file = run->files.items[i];
            ok = add_file(table, file->path, file->source, FILE_KIND_NAMES[file->kind], run->name, err);
        }
    }
    for (size_t i = 0; ok && i < found->files.count; i++) {
        const SideFile *file = &found->files.items[i];
        ok = is_host_trace(file->kind) ||
             add_file(table, file->path, file->source, FILE_KIND_NAMES[file->kind], NULL, err);
    }
    for (size_t i = 0; ok && i < found->objects.count; i++)
        ok = add_file(table, found->objects.items[i].path, found->objects.items[i].path, "code-object", NULL, err);
    return table_if(table, ok);
}

typedef struct {
    const Text *domain, *run, *kernel, *evidence;
    int64_t agent, dispatch;
} LinkRow;

static const Field LINK_FIELDS[] = {FIELD(TEXT, LinkRow, domain),      FIELD(INTEGER, LinkRow, agent),
                                    FIELD(INTEGER, LinkRow, dispatch), FIELD(TEXT, LinkRow, run),
                                    FIELD(TEXT, LinkRow, kernel),      FIELD(TEXT, LinkRow, evidence)};
static const Layout LINK_LAYOUT = LAYOUT(LinkRow, LINK_FIELDS);

static bool add_link(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    (void)options;
    DispatchLink link;
    if (!link_dispatch(trace, &link, err))
        return false;
    LinkRow row = {trace->domain->name, link.run ? link.run->name : NULL, link.kernel, NULL, link.agent, link.dispatch};
    return (!link.evidence || (row.evidence = intern_string(table->context, link.evidence)) || fail_memory(err)) &&
           table_append_structs(table, &LINK_LAYOUT, &row, 1, err);
}

Table *query_dispatch_links(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return capture->domains.count ? table_of_domains(capture, options, &LINK_LAYOUT, add_link, err)
                                  : table_from_structs(capture->context, &LINK_LAYOUT, NULL, 0, err);
}
