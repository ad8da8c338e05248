/* capture:elapsed() */
#include "analysis/sweep.h"

#include "query/stacks.h"

typedef struct {
    const CodeRow *code;
    const Text *domain, *cause, *kernel, *scope, *stack;
    int64_t cycles, through_barriers;
} ElapsedRow;

static const Field ELAPSED_FIELDS[] = {
    FIELD(TEXT, ElapsedRow, domain),
    FIELD_VIA(INTEGER, ElapsedRow, code, line),
    FIELD_VIA(TEXT, ElapsedRow, code, text),
    CATEGORY(ElapsedRow, cause, CAUSES),
    TOTAL(ElapsedRow, cycles),
    TOTAL(ElapsedRow, through_barriers),
    FIELD_VIA(TEXT, ElapsedRow, code, source),
    FIELD_VIA(TEXT, ElapsedRow, code, opcode),
    CLASS_FIELD(ElapsedRow),
    FIELD(TEXT, ElapsedRow, kernel),
    FIELD(TEXT, ElapsedRow, scope),
    FIELD(TEXT, ElapsedRow, stack),
    FIELD_VIA(TEXT, ElapsedRow, code, own_source),
};
static const Layout ELAPSED_LAYOUT = LAYOUT(ElapsedRow, ELAPSED_FIELDS);

ScopePlan scopes_asked_for(const Question *question) {
    const Regions *regions = regions_of(question->capture, question->options);
    if (regions->count)
        return (ScopePlan){.regions = regions};
    if (question->trace->has_records)
        return (ScopePlan){true, question->options->whole_wave, question->capture->options.raw_clock, NULL};
    return (ScopePlan){0};
}

const Elapsed *ask_elapsed(const Question *question, bool with_scopes, sqtt_error *err) {
    return elapsed_of(question->trace, &question->waves, with_scopes ? scopes_asked_for(question) : (ScopePlan){0},
                      err);
}

/* The columns that each node of the tree gives its rows. NULL if memory ran out. */
static ElapsedRow *name_scopes(const ScopeTree *tree, const Trace *trace) {
    ElapsedRow *named = new_array(ElapsedRow, tree->nodes.count);
    for (size_t i = NO_SCOPE + 1; named && i < tree->nodes.count; i++) {
        const ScopeNode *node = &tree->nodes.items[i];
        const ElapsedRow *parent = &named[node->parent];
        named[i] = (ElapsedRow){.domain = trace->domain->name,
                                .kernel = node->kernel ? node->kernel->name : parent->kernel,
                                .scope = node->name,
                                .stack = node->name};
        if (parent->stack &&
            !(named[i].stack = intern_format(trace_context(trace), "%s;%s", parent->stack->bytes, node->name->bytes))) {
            free(named);
            return NULL;
        }
    }
    return named;
}

static bool add_charges(Table *table, const Trace *trace, const Elapsed *elapsed, sqtt_error *err) {
    ElapsedRow *named = name_scopes(&elapsed->scopes, trace);
    bool ok = named || fail_memory(err);
    for (size_t i = 0; ok && i < elapsed->charges.count; i++) {
        Charge charged = elapsed->charges.items[i];
        ElapsedRow row = named[charged_scope(charged.key)];
        row.code = charged_row(charged.key, &trace->code);
        row.cause = intern_string(table->context, CAUSE_NAMES[charged_cause(charged.key, &trace->code)]);
        row.cycles = charged.cycles;
        row.through_barriers = charged.through_barriers;
        ok = row.cause ? table_append_structs(table, &ELAPSED_LAYOUT, &row, 1, err) : fail_memory(err);
    }
    free(named);
    return ok;
}

typedef struct {
    QueryOptions query;
    bool scopes; /* split the rows by marker scope or region */
} ElapsedOptions;

static bool add_elapsed(Table *table, const Question *question, sqtt_error *err) {
    if (!question->trace->index.has.stalls) {
        if (question->waves.count)
            table_note_gaps(table, LACKS_ROWS);
        return true;
    }
    const ElapsedOptions *options = (const ElapsedOptions *)question->options;
    const Elapsed *elapsed = ask_elapsed(question, options->scopes || options->query.regions.count, err);
    if (!elapsed)
        return false;
    if (elapsed->base.is_partial)
        table_note_gaps(table, elapsed->charges.count ? LACKS_ROWS | LACKS_TERMS : LACKS_ROWS);
    bool ok = add_charges(table, question->trace, elapsed, err);
    result_release(elapsed);
    return ok;
}

static Table *query_elapsed(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &ELAPSED_LAYOUT, add_elapsed, err);
}

const Query QUERY_ELAPSED = {
    "elapsed", query_elapsed,
    OPTIONS(ElapsedOptions, WHERE_OPTION, REGIONS_OPTION, WHOLE_WAVE_OPTION, FLAG_OPTION(ElapsedOptions, scopes))};
