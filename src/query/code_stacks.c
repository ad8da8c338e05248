/* An instruction's cost goes to its kernel, then to its scopes or loops, its inlined source lines, itself and its
 * state, as far as each is asked for. */
#include "analysis/costs.h"
#include "query/source_frames.h"
#include "query/stacks.h"

typedef struct {
    Profile *profile;
    Shortcomings shortcomings;
    const StackOptions *options;
    Capture *capture;
    const Filter *filter;
    WaveList waves; /* of the domain in hand, as are the next two */
    const Flow *flow;
    ScopeFrames scope_nodes;
    SourceFrames frames;
    bool shows_source, found_structure; /* the second: some scope or loop */
} CodeFolding;

/* The kernel of the traced waves, or failing those of all waves; NULL unless they agree on its name. */
static const Kernel *sole_kernel(const Trace *trace, const Filter *filter) {
    const Kernel *sole = NULL;
    for (size_t i = 0; i < trace->waves.count; i++) {
        const Wave *wave = &trace->waves.items[i];
        if (!wave->kernel_name || (wave->id == NO_WAVE_ID && trace->index.waves.count) ||
            !filter_keeps_wave(filter, wave))
            continue;
        if (sole && sole->name != wave->kernel_name)
            return NULL;
        sole = wave->kernel;
    }
    return sole;
}

/* Code that is no kernel's own is a function that a kernel called. */
static uint32_t function_node(Profile *profile, const Trace *trace, const Kernel *sole, const CodeRow *row) {
    const Text *function = row ? row->function_name : NULL;
    int64_t code_object = row ? row->code_object : MISSING;
    bool is_kernel = function && intmap_get(&trace->kernel_names, function->id);
    if (is_kernel || !sole || (function && !sole->symbol))
        return kernel_node(profile, code_object, function);
    uint32_t node = kernel_node(profile, sole->code_object != MISSING ? sole->code_object : code_object, sole->name);
    return function ? profile_child(profile, node, function) : node;
}

static int64_t weight_of(Cost cost, Metric metric) {
    const int64_t weights[] = {cost_cycles(cost), cost.latency, cost.stall, cost.idle, cost.hits};
    return weights[metric];
}

static bool add_leaf(Profile *profile, uint32_t parent, const char *name, const char *tag, int64_t cycles) {
    uint32_t node =
        cycles ? profile_child(profile, parent, intern_format(profile->context, "%s%s", name, tag)) : parent;
    if (node != NO_NODE)
        profile->nodes.items[node].self += cycles;
    return node != NO_NODE;
}

static bool add_states(Profile *profile, uint32_t node, const Trace *trace, const CostEntry *entry) {
    bool ok = !trace->index.has.stalls
                  ? add_leaf(profile, node, "[running or stalled]", "", entry->cost.latency)
                  : add_leaf(profile, node, "running", "_[c]", entry->cost.latency - entry->cost.stall);
    if (ok && trace->index.has.stalls)
        ok = add_leaf(profile, node, CAUSE_NAMES[entry->cause], "_[o]", entry->cost.stall);
    return ok && add_leaf(profile, node, "idle", "_[o]", entry->cost.idle);
}

/* `row` is NULL for lines that the code lacks. */
static bool add_entry(CodeFolding *folding, const Trace *trace, uint32_t node, const CodeRow *row,
                      const CostEntry *entry) {
    Profile *profile = folding->profile;
    const StackOptions *options = folding->options;
    if (!source_frames_split(&folding->frames, profile->context, row && folding->shows_source ? row->source : NULL))
        return false;
    for (size_t i = folding->frames.chain.count; i--;)
        node = profile_child(profile, node, folding->frames.chain.items[i]);
    if (row ? folding->shows_source && trace->code.has_source && !row->source : folding->shows_source || options->isa)
        node = profile_child(profile, node, intern_string(profile->context, row ? "[no source]" : "[unknown line]"));
    bool is_leaf = row && (options->isa || (options->by == BY_SOURCE && !trace->code.has_source));
    if (is_leaf)
        node = profile_child(profile, node, options->numbered ? numbered_frame(profile->context, row) : row->text);
    if (node == ROOT_NODE)
        node = profile_child(profile, node, intern_string(profile->context, "[unknown kernel]"));
    if (node == NO_NODE)
        return false;
    node_add(&profile->nodes.items[node], options->states ? 0 : weight_of(entry->cost, options->metric),
             is_leaf ? entry->cost.hits : MISSING, entry->cost.hits);
    return !options->states || add_states(profile, node, trace, entry);
}

/* Consecutive entries are nearly always of one function. */
typedef struct {
    const Kernel *sole;
    const CodeRow *row;
    uint32_t node;
} LastFunction;

static bool place_entry(CodeFolding *folding, const Trace *trace, const CostEntry *entry, LastFunction *last) {
    const CodeRow *row = (size_t)entry->site < trace->code.rows.count ? &trace->code.rows.items[entry->site] : NULL;
    const Flow *flow = folding->flow;
    Metric metric = folding->options->metric;
    if (weight_of(entry->cost, metric) <= 0 || (!trace->index.has.stalls && metric == METRIC_STALL))
        return true;
    bool is_same =
        row && last->row && last->row->function == row->function && last->row->code_object == row->code_object;
    if (entry->scope == NO_SCOPE && !is_same) {
        last->row = row;
        last->node = function_node(folding->profile, trace, last->sole, row);
    }
    uint32_t node = entry->scope == NO_SCOPE ? last->node : folding->scope_nodes.items[entry->scope];
    if (flow && (size_t)entry->site < flow->sites.count)
        node = loop_node(folding->profile, node, flow, flow->sites.items[entry->site].loop);
    return add_entry(folding, trace, node, row, entry);
}

/* What came of one domain's waves. */
typedef struct {
    bool is_known, is_partial;
} Outcome;

/* Totals by line are enough for these, and the profiler may have them ready. */
static bool fold_lines(CodeFolding *folding, Trace *trace, LastFunction *last, Outcome *outcome, sqtt_error *err) {
    const Costs *costs = costs_of(trace, &folding->waves,
                                  &(CostPlan){.may_take_totals = filter_takes_every_wave(folding->filter, trace)}, err);
    if (!costs)
        return false;
    *outcome = (Outcome){costs->is_known, costs->base.is_partial};
    bool ok = true;
    for (size_t i = 0; ok && costs->is_known && i <= trace->code.rows.count; i++)
        ok = !costs->rows[i].hits ||
             place_entry(folding, trace, &(CostEntry){.site = (int32_t)i, .cost = costs->rows[i]}, last);
    result_release(costs);
    return ok || fail_memory(err);
}

static bool fold_entries(CodeFolding *folding, Trace *trace, LastFunction *last, Outcome *outcome, sqtt_error *err) {
    const StackOptions *options = folding->options;
    ScopePlan scopes = {.under_markers = options->by == BY_MARKERS,
                        .whole_wave = options->query.whole_wave,
                        .raw_clock = folding->capture->options.raw_clock,
                        .regions = options->by == BY_REGIONS ? regions_of(folding->capture, &options->query) : NULL};
    CostPlan plan = {.scopes = scopes, .as_states = options->states && trace->index.has.stalls, .flow = folding->flow};
    const Costs *costs = costs_of(trace, &folding->waves, &plan, err);
    if (!costs)
        return false;
    *outcome = (Outcome){costs->is_known, costs->base.is_partial};
    folding->found_structure |= costs->scopes.has_scopes || (plan.flow && plan.flow->loops.count);
    bool ok = scope_frames(folding->profile, &costs->scopes, true, &folding->scope_nodes);
    for (size_t i = 0; ok && i < costs->entries.count; i++)
        ok = place_entry(folding, trace, &costs->entries.items[i], last);
    result_release(costs);
    return ok || fail_memory(err);
}

static const char *shortcoming(const CodeFolding *folding, const Trace *trace, const Outcome *costs) {
    const Filter *filter = folding->filter;
    bool is_filtered = filter->where.count || filter->places->count || filter->kernel;
    if (!trace->index.has.thread_trace)
        return ONLY_PC_SAMPLES;
    if (!costs->is_known && costs->is_partial)
        return "the wave files that this needs are absent";
    if (!costs->is_known && is_filtered && trace->index.waves.count)
        return NULL;
    if (!costs->is_known)
        return how_to_trace_a_wave(trace);
    if (folding->options->metric == METRIC_STALL && !trace->index.has.stalls)
        return "rocprofv2 records no stall; rocprofv3 --att does";
    if (folding->options->states && !trace->index.has.stalls)
        return "rocprofv2 records no stall, so running cannot be told from stalled; rocprofv3 --att records it";
    if (!trace->code.rows.count)
        return "there is no code, in code.json or a code object, so the cost has no place in it";
    if (folding->options->by == BY_SOURCE && !trace->code.has_source)
        return "no source lines, so instructions are shown instead; compile with -g or -gline-tables-only to get them";
    return NULL;
}

/* Files that have no weight count too, so that a file's name does not depend on the metric. */
static bool add_files(SourceFrames *frames, Context *context, const Code *code) {
    for (size_t i = 0; i < code->rows.count; i++)
        if (!source_frames_split(frames, context, code->rows.items[i].source))
            return false;
    return true;
}

static bool add_listed_files(CodeFolding *folding, Trace *trace, sqtt_error *err) {
    const CodePart *part = capture_code_part(folding->capture, trace, err);
    bool ok = part && (add_files(&folding->frames, folding->profile->context, &part->code) || fail_memory(err));
    result_release(part);
    return ok;
}

static bool fold_domain(CodeFolding *folding, Trace *trace, sqtt_error *err) {
    const StackOptions *options = folding->options;
    result_release(folding->flow);
    folding->flow = NULL;
    folding->waves.count = 0;
    if (options->by == BY_LOOPS && !(folding->flow = capture_flow(folding->capture, trace, err)))
        return false;
    if (!selection_list_traced(&folding->filter->base, trace, &folding->waves, err))
        return false;
    if (folding->shows_source && !add_listed_files(folding, trace, err))
        return false;

    Outcome outcome;
    LastFunction last = {.sole = sole_kernel(trace, folding->filter)};
    bool is_by_line = !options->states && (options->by == BY_SOURCE || options->by == BY_CODE_OBJECT);
    if (!(is_by_line ? fold_lines : fold_entries)(folding, trace, &last, &outcome, err))
        return false;
    folding->profile->partial |=
        outcome.is_partial || (outcome.is_known && options->metric == METRIC_STALL && !trace->index.has.stalls);
    const char *note = shortcoming(folding, trace, &outcome);
    return !note || shortcomings_add(&folding->shortcomings, note, trace->domain) || fail_memory(err);
}

static bool describe(const CodeFolding *folding, sqtt_error *err) {
    static const char *const units[] = {"cycles", "latency cycles", "stall cycles", "idle cycles", "hits"};
    Profile *profile = folding->profile;
    Metric metric = folding->options->metric;
    if (!shortcomings_note(&folding->shortcomings, profile, units[metric], err))
        return false;
    StacksBy by = folding->options->by;
    const char *absence = by == BY_LOOPS     ? "no traced wave ran a loop"
                          : by == BY_REGIONS ? "no executed instruction is in any region"
                                             : NULL;
    if (absence && !folding->found_structure && profile_has_weight(profile) &&
        !profile_add_note(profile, intern_string(profile->context, absence), err))
        return false;
    return (profile->unit = intern_string(profile->context, units[metric])) || fail_memory(err);
}

static Profile *without_markers(Context *context, sqtt_error *err) {
    Profile *profile = profile_new(context, err);
    const Text *note = intern_string(context, "no traced wave has marker scopes: " HOW_TO_GET_MARKERS);
    return profile_if(profile, profile && profile_add_note(profile, note, err));
}

/* Saves reading the instructions of a capture that cannot have marker scopes. */
static Step find_records(const CodeFolding *folding, sqtt_error *err) {
    Cursor cursor = {.capture = folding->capture, .filter = folding->filter};
    Step step = cursor_next_engine(&cursor, true, err);
    cursor_close(&cursor);
    return step;
}

static bool fold_domains(CodeFolding *folding, sqtt_error *err) {
    Cursor cursor = {.capture = folding->capture, .filter = folding->filter};
    Step step = STEP_MORE;
    while (step == STEP_MORE && (step = cursor_next_domain(&cursor, err)) == STEP_MORE)
        if (!fold_domain(folding, cursor.trace, err))
            step = STEP_FAILED;
    result_release(folding->flow);
    cursor_close(&cursor);
    return step == STEP_END;
}

/* A file has the same short name in every shard. */
static bool add_files_of_other_shards(SourceFrames *frames, const Capture *capture, sqtt_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && frames->files.count && i < capture->other_domains.count; i++) {
        Code code = {0};
        ok = inputs_read_code(capture->inputs, capture->other_domains.items[i], &code, err);
        if (ok && !add_files(frames, capture->context, &code))
            ok = fail_memory(err);
        code_clear(&code);
    }
    return ok;
}

/* Once any domain has scopes, the waves of all count, whichever shard they are in. */
static bool find_scopes_of_other_shards(CodeFolding *folding, sqtt_error *err) {
    Capture *rest = capture_other_shards(folding->capture, err);
    Profile *others =
        rest ? code_stacks(rest, &(StackOptions){.query = folding->options->query, .by = BY_MARKERS}, err) : NULL;
    capture_release(rest);
    if (!others)
        return false;
    folding->found_structure = profile_has_weight(others);
    profile_free(others);
    return true;
}

static Profile *fold_capture(CodeFolding *folding, sqtt_error *err) {
    bool is_by_markers = folding->options->by == BY_MARKERS;
    bool others_may_have_scopes = is_by_markers && other_shards_have_records(folding->capture);
    Step step = is_by_markers && !others_may_have_scopes ? find_records(folding, err) : STEP_MORE;
    if (step == STEP_FAILED || (step == STEP_MORE && !fold_domains(folding, err)))
        return NULL;
    if (others_may_have_scopes && !folding->found_structure && !find_scopes_of_other_shards(folding, err))
        return NULL;
    if (is_by_markers && !folding->found_structure)
        return without_markers(folding->capture->context, err);
    if (!describe(folding, err) || !add_files_of_other_shards(&folding->frames, folding->capture, err))
        return NULL;
    return source_frames_shorten(&folding->frames, folding->profile, err);
}

Profile *code_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    Filter filter = capture_filter(capture, options->query.where);
    bool has_scopes = options->by == BY_MARKERS || options->by == BY_REGIONS;
    CodeFolding folding = {.profile = profile_new(capture->context, err),
                           .options = options,
                           .capture = capture,
                           .filter = &filter,
                           .shows_source = options->by == BY_SOURCE || (has_scopes && options->isa)};
    Profile *profile = folding.profile ? fold_capture(&folding, err) : NULL;
    profile_free(folding.profile);
    vec_free(&folding.waves);
    vec_free(&folding.scope_nodes);
    vec_free(&folding.shortcomings);
    source_frames_free(&folding.frames);
    return profile;
}
