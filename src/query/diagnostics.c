/* capture:diagnostics() */
#include "query/stacks.h"

typedef struct {
    QueryOptions query;
    bool so_far; /* read nothing that has not been read */
} DiagnosticOptions;

typedef struct {
    const Text *name, *severity, *message, *example;
    int64_t count;
} DiagnosticRow;

/* Damage is counted as files are read, so reading these tables finds all of it. */
static bool read_everything(Capture *capture, sqtt_error *err) {
    const Query *const queries[] = {&QUERY_COMMANDS,     &QUERY_SAMPLES, &QUERY_COUNTERS,    &QUERY_MARKERS,
                                    &QUERY_INSTRUCTIONS, &QUERY_FUNCMAP, &QUERY_KERNEL_TIMES};
    Profile *folded = folded_stacks(capture, err);
    Profile *pprof = folded ? pprof_stacks(capture, &(StackOptions){0}, err) : NULL;
    bool ok = pprof != NULL, has_traces = capture_insist_on_traces(capture, &(sqtt_error){0});
    profile_free(folded);
    profile_free(pprof);
    for (size_t i = 0; ok && i < (has_traces ? COUNT_OF(queries) : 2); i++) {
        int64_t count;
        Table *table = query_ask_plainly(queries[i], capture, err);
        ok = table && table_count(table, &count, err);
        table_release(table);
    }
    return ok;
}

static void add_tally(const Tally *tally, Diagnostic kind, int64_t *count, const char **example) {
    *example = *count ? *example : tally->examples[kind];
    *count += tally->counts[kind];
}

/* Of the domains, only the capture's own count. */
static int64_t count_of(const Capture *capture, Diagnostic kind, const char **example) {
    int64_t count = 0;
    add_tally(&capture->search->tally, kind, &count, example);
    add_tally(&capture->inputs->tally, kind, &count, example);
    for (size_t i = 0; i < capture->domains.count; i++)
        add_tally(&capture->domains.items[i]->tally, kind, &count, example);
    return count;
}

static Table *query_diagnostics(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(TEXT, DiagnosticRow, name),    FIELD(INTEGER, DiagnosticRow, count), FIELD(TEXT, DiagnosticRow, severity),
        FIELD(TEXT, DiagnosticRow, message), FIELD(TEXT, DiagnosticRow, example),
    };
    if (!((const DiagnosticOptions *)options)->so_far && !read_everything(capture, err))
        return NULL;
    Context *context = capture->context;
    DiagnosticRow rows[DIAGNOSTIC_COUNT];
    size_t count = 0;
    for (int kind = 0; kind < DIAGNOSTIC_COUNT; kind++) {
        const char *example = NULL;
        int64_t found = count_of(capture, (Diagnostic)kind, &example);
        if (!found)
            continue;
        DiagnosticRow row = {.name = intern_string(context, DIAGNOSTICS[kind].name),
                             .severity = intern_string(context, DIAGNOSTICS[kind].is_warning ? "warning" : "note"),
                             .message = intern_string(context, DIAGNOSTICS[kind].message),
                             .example = example ? intern_string(context, example) : NULL,
                             .count = found};
        if (!row.name || !row.severity || !row.message || (example && !row.example)) {
            fail_memory(err);
            return NULL;
        }
        rows[count++] = row;
    }
    return table_from_structs(context, &(Layout)LAYOUT(DiagnosticRow, fields), rows, count, err);
}

const Query QUERY_DIAGNOSTICS = {"diagnostics", query_diagnostics,
                                 OPTIONS(DiagnosticOptions, FLAG_OPTION(DiagnosticOptions, so_far))};
