/* capture:files(), :agents() and :dispatch_links(): what the inputs hold, and how it all relates. */
#include "base/files.h"
#include "query/capture_scan.h"
#include "source/dispatch_links.h"

typedef struct {
    const Text *path, *kind, *run, *domain;
    int64_t bytes;
    const Text *real_path;
} FileRow;

static const Field FILE_FIELDS[] = {FIELD(TEXT, FileRow, path),     FIELD(TEXT, FileRow, kind),
                                    FIELD(INTEGER, FileRow, bytes), FIELD(TEXT, FileRow, run),
                                    FIELD(TEXT, FileRow, domain),   FIELD(TEXT, FileRow, real_path)};
static const Layout FILE_LAYOUT = LAYOUT(FileRow, FILE_FIELDS);

typedef struct {
    Table *table;
    const Capture *capture;
    bool locates, lists_foreign;
    const Text *run, *domain;
    const char *source; /* NULL if it is the path */
    const Mount *mount;
} Filing;

static bool add_file(void *data, const char *path, const char *kind, sqtt_error *err) {
    const Filing *filing = data;
    Context *context = filing->table->context;
    bool is_foreign = !strcmp(kind, "foreign");
    if ((filing->capture->withholds_source && !strcmp(kind, "source")) || (is_foreign && !filing->lists_foreign))
        return true;
    FileRow row = {intern_string(context, path),
                   intern_string(context, kind),
                   filing->run,
                   filing->domain,
                   file_size(filing->mount, filing->source ? filing->source : path),
                   NULL};
    Path real;
    bool is_located =
        filing->locates && !is_foreign && discovery_locate(filing->capture->found, filing->mount, path, &real);
    if (!row.path || !row.kind || (is_located && !(row.real_path = intern_string(context, real.string))))
        return fail_memory(err);
    return table_append_structs(filing->table, &FILE_LAYOUT, &row, 1, err);
}

static bool add_side_file(Filing filing, const SideFile *file, const Text *run, sqtt_error *err) {
    filing.run = run;
    filing.source = file->source;
    filing.mount = file->mount;
    return add_file(&filing, file->path, FILE_KIND_NAMES[file->kind], err);
}

typedef struct {
    QueryOptions query;
    bool members; /* list the files in the trace folders too */
    bool foreign; /* and those that only lie there, such as links that lead out */
} FileOptions;

static Table *query_files(Capture *capture, const QueryOptions *given, sqtt_error *err) {
    const FileOptions *options = (const FileOptions *)given;
    const Discovery *found = capture->found;
    Table *table = table_from_structs(capture->context, &FILE_LAYOUT, NULL, 0, err);
    Filing filing = {table, capture, .locates = options->members, .lists_foreign = options->foreign};
    bool ok = table && capture_list_runs(capture, err);
    for (size_t run = 0; ok && run < capture->runs.count; run++)
        for (size_t i = 0; ok && i < capture->runs.items[run]->files.count; i++)
            ok = add_side_file(filing, capture->runs.items[run]->files.items[i], capture->runs.items[run]->name, err);
    for (size_t i = 0; ok && i < found->files.count; i++)
        ok = is_host_trace(found->files.items[i].kind) || add_side_file(filing, &found->files.items[i], NULL, err);
    for (size_t i = 0; ok && i < found->objects.count; i++) {
        filing.mount = found->objects.items[i].mount;
        ok = add_file(&filing, found->objects.items[i].path, "code-object", err);
    }
    for (size_t i = 0; ok && options->members && i < capture->domains.count; i++) {
        const FoundFolder *folder = folder_of(capture->inputs, capture->domains.items[i]);
        filing.domain = capture->domains.items[i]->name;
        filing.mount = folder->mount;
        ok = folder_visit_files(folder, add_file, &filing, err);
    }
    return table_if(table, ok);
}

const Query QUERY_FILES = {"files", query_files,
                           OPTIONS(FileOptions, FLAG_OPTION(FileOptions, members), FLAG_OPTION(FileOptions, foreign))};

typedef struct {
    const Text *run;
    const Agent *agent;
} AgentRow;

#define OF_AGENT(member) FIELD_VIA(INTEGER, AgentRow, agent, member)

static Table *query_agents(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(TEXT, AgentRow, run),
        OF_AGENT(number),
        FIELD_VIA_AS("agent", INTEGER, AgentRow, agent, handle),
        FIELD_VIA(TEXT, AgentRow, agent, architecture),
        OF_AGENT(engines),
        OF_AGENT(cus),
        OF_AGENT(cus_per_array),
        OF_AGENT(simds_per_cu),
        OF_AGENT(waves_per_simd),
        OF_AGENT(lds_kb),
        OF_AGENT(wave_size),
        FIELD_VIA(TEXT, AgentRow, agent, product),
    };
    static const Layout layout = LAYOUT(AgentRow, fields);
    (void)options;
    Table *table = table_from_structs(capture->context, &layout, NULL, 0, err);
    bool ok = table && capture_list_runs(capture, err);
    for (size_t i = 0; ok && i < capture->runs.count; i++) {
        LoadedRun *run = capture_load_run(capture, capture->runs.items[i], err);
        ok = run != NULL;
        for (size_t k = 0; ok && k < run->trace.agents.count; k++)
            ok = table_append_structs(table, &layout, &(AgentRow){run->name, &run->trace.agents.items[k]}, 1, err);
        run_release(run);
    }
    return table_if(table, ok);
}

const Query QUERY_AGENTS = {"agents", query_agents, NO_OPTIONS};

typedef struct {
    const Text *domain, *run, *kernel, *evidence;
    int64_t agent, dispatch;
} LinkRow;

static const Field LINK_FIELDS[] = {FIELD(TEXT, LinkRow, domain),      FIELD(INTEGER, LinkRow, agent),
                                    FIELD(INTEGER, LinkRow, dispatch), FIELD(TEXT, LinkRow, run),
                                    FIELD(TEXT, LinkRow, kernel),      FIELD(TEXT, LinkRow, evidence)};
static const Layout LINK_LAYOUT = LAYOUT(LinkRow, LINK_FIELDS);

static bool add_link(Table *table, const Question *question, sqtt_error *err) {
    const DispatchLink *link = link_dispatches(question->capture->inputs, question->trace, err);
    if (!link)
        return false;
    LinkRow row = {question->trace->domain->name, .agent = link->agent, .dispatch = link->number};
    if (link->evidence && !(row.evidence = intern_string(table->context, link->evidence)))
        return fail_memory(err);
    if (!link->run)
        return table_append_structs(table, &LINK_LAYOUT, &row, 1, err);
    row.run = link->run->name;
    for (const HostDispatch *own = link->dispatches; own < link->dispatches + link->count; own++) {
        row.kernel = own->kernel;
        row.dispatch = own->id;
        if (own->kernel && !table_append_structs(table, &LINK_LAYOUT, &row, 1, err))
            return false;
    }
    return true;
}

static Table *query_dispatch_links(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return capture->domains.count ? table_of_domains(capture, options, &LINK_LAYOUT, add_link, err)
                                  : table_from_structs(capture->context, &LINK_LAYOUT, NULL, 0, err);
}

const Query QUERY_DISPATCH_LINKS = {"dispatch_links", query_dispatch_links, NO_OPTIONS};
