/* An instruction's cost goes to its kernel, then to its scopes or loops, its inlined source lines, itself and its
 * state, as far as each is asked for. */
#include "base/files.h"
#include "query/shards.h"
#include "query/source_frames.h"
#include "query/stacks.h"

/* Domains that lack the same thing share one note. */
typedef struct {
    const char *text;
    const Text *first_domain;
    size_t other_domains;
} Shortcoming;

typedef struct {
    Profile *profile;
    VEC(Shortcoming) shortcomings;
    const StackOptions *options;
    SourceFrames frames;
    bool shows_source, found_structure; /* the second: some scope or loop */
} CodeFolding;

/* The kernel of the traced waves, or failing those of all waves; NULL unless they agree on its name. */
static const Kernel *sole_kernel(const Trace *trace) {
    const Kernel *sole = NULL;
    for (size_t i = 0; i < trace->waves.count; i++) {
        const Wave *wave = &trace->waves.items[i];
        if (!wave->kernel_name || !wave->is_selected || (!wave->file && trace->manifest.waves.count))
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
    const int64_t weights[] = {add_known(cost.latency, cost.idle), cost.latency, cost.stall, cost.idle, cost.hits};
    return weights[metric];
}

static bool add_leaf(Profile *profile, uint32_t parent, const char *name, const char *tag, int64_t cycles) {
    uint32_t node =
        cycles ? profile_child(profile, parent, intern_format(profile->context, "%s%s", name, tag)) : parent;
    if (node != NO_NODE)
        profile->nodes.items[node].self += cycles;
    return node != NO_NODE;
}

static bool add_states(Profile *profile, uint32_t node, const Trace *trace, const Charge *charge) {
    bool ok = trace_is_v2(trace)
                  ? add_leaf(profile, node, "[running or stalled]", "", charge->cost.latency)
                  : add_leaf(profile, node, "running", "_[c]", charge->cost.latency - charge->cost.stall);
    for (int cause = 0; ok && !trace_is_v2(trace) && cause < CAUSE_COUNT; cause++)
        ok = add_leaf(profile, node, CAUSE_NAMES[cause], "_[o]", charge->stalls[cause]);
    return ok && add_leaf(profile, node, "idle", "_[o]", charge->cost.idle);
}

/* `row` is NULL for lines that code.json lacks. */
static bool add_charge(CodeFolding *folding, const Trace *trace, uint32_t node, const CodeRow *row,
                       const Charge *charge) {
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
        node = profile_child(profile, node, row->text);
    if (node == ROOT_NODE)
        node = profile_child(profile, node, intern_string(profile->context, "[unknown kernel]"));
    if (node == NO_NODE)
        return false;
    node_add(&profile->nodes.items[node], options->states ? 0 : weight_of(charge->cost, options->metric),
             is_leaf ? charge->cost.hits : MISSING, charge->cost.hits);
    return !options->states || add_states(profile, node, trace, charge);
}

/* A loop is named by its header's line and by where that is in the kernel's own source. */
static const Text *loop_name(Context *context, const Loop *loop) {
    const char *place = loop->code && loop->code->source ? loop->code->source->bytes : NULL;
    for (const char *arrow; place && (arrow = strstr(place, "-> "));)
        place = arrow + strlen("-> ");
    return place ? intern_format(context, "loop@%lld (%s)", (long long)loop->header, path_base_name(place))
                 : intern_format(context, "loop@%lld", (long long)loop->header);
}

static uint32_t loop_node(Profile *profile, uint32_t node, const Flow *flow, int32_t innermost) {
    for (int32_t depth = 0; innermost != NO_LOOP && depth <= flow->loops.items[innermost].depth; depth++) {
        const Loop *loop = &flow->loops.items[innermost];
        while (loop->depth > depth)
            loop = &flow->loops.items[loop->parent];
        node = profile_child(profile, node, loop_name(profile->context, loop));
    }
    return node;
}

static bool add_charges(CodeFolding *folding, const Trace *trace, const Charges *charges, const Flow *flow) {
    const Code *code = &trace->code;
    /* Files that have no weight count too, so that a file's name does not depend on the metric. */
    for (size_t i = 0; folding->shows_source && i < code->rows.count; i++)
        if (!source_frames_split(&folding->frames, folding->profile->context, code->rows.items[i].source))
            return false;
    const Kernel *sole = sole_kernel(trace);
    const CodeRow *owner = NULL;
    uint32_t function = NO_NODE;
    for (const Charge *charge = charges->items.items; charge && charge < charges->items.items + charges->items.count;
         charge++) {
        const CodeRow *row = (size_t)charge->site < code->rows.count ? &code->rows.items[charge->site] : NULL;
        if (weight_of(charge->cost, folding->options->metric) <= 0 ||
            (trace_is_v2(trace) && folding->options->metric == METRIC_STALL))
            continue;
        uint32_t node = charge->node;
        if (node == ROOT_NODE &&
            (!owner || !row || owner->function != row->function || owner->code_object != row->code_object))
            function = function_node(folding->profile, trace, sole, owner = row);
        node = node == ROOT_NODE ? function : node;
        if (flow && (size_t)charge->site < flow->sites.count)
            node = loop_node(folding->profile, node, flow, flow->sites.items[charge->site].loop);
        if (!add_charge(folding, trace, node, row, charge))
            return false;
    }
    return true;
}

/* Totals by line are enough for these, and code.json may have them ready. */
static bool charge_by_line(Trace *trace, const Selection *selection, Charges *charges, sqtt_error *err) {
    Costs costs;
    bool ok = costs_compute(trace, selection, (CostScope){0}, &costs, err);
    *charges = (Charges){.is_known = costs.is_known, .is_partial = costs.is_partial};
    for (size_t i = 0; ok && costs.is_known && i <= trace->code.rows.count; i++)
        ok = !costs.rows[i].hits || vec_push(&charges->items, (Charge){.site = (int32_t)i, .cost = costs.rows[i]}) ||
             fail_memory(err);
    free(costs.rows);
    return ok;
}

static const char *shortcoming(const CodeFolding *folding, const Trace *trace, const Charges *costs, bool is_filtered) {
    if (!trace->manifest.thread_trace)
        return "this folder holds PC samples and no thread trace; rocprofv3 --att collects one";
    if (!costs->is_known && costs->is_partial)
        return "the wave files that this needs are absent";
    if (!costs->is_known && is_filtered && trace->manifest.waves.count)
        return NULL;
    if (!costs->is_known)
        return "no wave was traced instruction by instruction; try another --att-target-cu, a wider "
               "--att-shader-engine-mask or a larger launch";
    if (folding->options->metric == METRIC_STALL && trace_is_v2(trace))
        return "rocprofv2 records no stall; rocprofv3 --att does";
    if (folding->options->states && trace_is_v2(trace))
        return "rocprofv2 records no stall, so running cannot be told from stalled; rocprofv3 --att records it";
    if (!trace->code.rows.count)
        return "code.json lists no code, so the cost has no place in it";
    if (folding->options->by == BY_SOURCE && !trace->code.has_source)
        return "no source lines, so instructions are shown instead; compile with -g or -gline-tables-only to get them";
    return NULL;
}

static bool add_shortcoming(CodeFolding *folding, const char *text, const Domain *domain) {
    for (size_t i = 0; i < folding->shortcomings.count; i++)
        if (!strcmp(folding->shortcomings.items[i].text, text))
            return ++folding->shortcomings.items[i].other_domains;
    return vec_push(&folding->shortcomings, (Shortcoming){text, domain->name, 0});
}

static bool fold_domain(CodeFolding *folding, Trace *trace, const Selection *selection, sqtt_error *err) {
    const StackOptions *options = folding->options;
    ChargePlan plan = {.profile = folding->profile,
                       .under_markers = options->by == BY_MARKERS,
                       .whole_wave = options->query.whole_wave,
                       .regions = options->by == BY_REGIONS ? regions_of(trace->capture, &options->query) : NULL};
    if (options->by == BY_LOOPS && !(plan.flow = trace_flow(trace, err)))
        return false;
    Charges charges;
    bool is_by_line = !options->states && (options->by == BY_SOURCE || options->by == BY_CODE_OBJECT);
    bool ok = (is_by_line ? charge_by_line(trace, selection, &charges, err)
                          : charges_compute(trace, selection, &plan, &charges, err)) &&
              (add_charges(folding, trace, &charges, plan.flow) || fail_memory(err));
    bool is_filtered =
        selection->conditions.count || trace->capture->options.places.count || trace->capture->options.kernel;
    const char *note = ok ? shortcoming(folding, trace, &charges, is_filtered) : NULL;
    if (note)
        ok = add_shortcoming(folding, note, trace->domain) || fail_memory(err);
    folding->found_structure |= charges.found_scopes || (plan.flow && plan.flow->loops.count);
    folding->profile->partial |=
        charges.is_partial || (charges.is_known && options->metric == METRIC_STALL && trace_is_v2(trace));
    vec_free(&charges.items);
    return ok;
}

static bool describe(const CodeFolding *folding, sqtt_error *err) {
    static const char *const units[] = {"cycles", "latency cycles", "stall cycles", "idle cycles", "hits"};
    Profile *profile = folding->profile;
    Metric metric = folding->options->metric;
    for (size_t i = 0; i < folding->shortcomings.count; i++) {
        Shortcoming lack = folding->shortcomings.items[i];
        const char *domain = lack.first_domain->bytes;
        const Text *note = lack.other_domains ? intern_format(profile->context, "%s and %zu more: %s", domain,
                                                              lack.other_domains, lack.text)
                                              : intern_format(profile->context, "%s: %s", domain, lack.text);
        if (!profile_add_note(profile, note, err))
            return false;
    }
    StacksBy by = folding->options->by;
    const char *absence = by == BY_LOOPS     ? "no traced wave ran a loop"
                          : by == BY_REGIONS ? "no executed instruction is in any region"
                                             : NULL;
    if (absence && !folding->found_structure && profile_has_weight(profile) &&
        !profile_add_note(profile, intern_string(profile->context, absence), err))
        return false;
    if (!(profile->unit = intern_string(profile->context, units[metric])))
        return fail_memory(err);
    return profile->notes.count || profile_has_weight(profile) ||
           profile_add_note(profile,
                            intern_format(profile->context, "no selected wave has any traced %s", units[metric]), err);
}

static Profile *without_markers(Context *context, sqtt_error *err) {
    Profile *profile = profile_new(context, err);
    const Text *note = intern_string(context, "no traced wave has marker scopes: " HOW_TO_GET_MARKERS);
    return profile_if(profile, profile && profile_add_note(profile, note, err));
}

/* Saves reading the wave files of a capture that cannot have marker scopes. */
static Step find_records(Cursor cursor, sqtt_error *err) {
    Step step = cursor_next_engine(&cursor, true, err);
    cursor_close(&cursor);
    return step;
}

/* A file has the same short name in every shard. */
static bool add_files_of_other_shards(SourceFrames *frames, Capture *capture) {
    bool ok = true;
    for (size_t i = 0; ok && frames->files.count && i < capture->other_domains.count; i++) {
        Code code = {0};
        shard_read_other_code(capture, i, &code);
        for (size_t row = 0; ok && row < code.rows.count; row++)
            ok = source_frames_split(frames, capture->context, code.rows.items[row].source);
        code_clear(&code);
    }
    return ok;
}

/* Once any domain has scopes, the waves of all count, whichever shard they are in. */
static bool find_scopes_of_other_shards(CodeFolding *folding, Capture *capture, sqtt_error *err) {
    ShardVisit visit = shard_enter_others(capture);
    Profile *others = code_stacks(capture, &(StackOptions){.query = folding->options->query, .by = BY_MARKERS}, err);
    shard_leave_others(capture, &visit);
    bool ok = others != NULL;
    folding->found_structure = ok && profile_has_weight(others);
    profile_free(others);
    return ok;
}

Profile *code_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    Selection selection = selection_of(&options->query);
    Cursor cursor = {.capture = capture, .selection = &selection};
    bool has_scopes = options->by == BY_MARKERS || options->by == BY_REGIONS;
    CodeFolding folding = {.profile = profile_new(capture->context, err),
                           .options = options,
                           .shows_source = options->by == BY_SOURCE || (has_scopes && options->isa)};
    bool others_may_have_scopes = options->by == BY_MARKERS && shard_others_have_records(capture);
    Step step = !folding.profile                                       ? STEP_FAILED
                : options->by == BY_MARKERS && !others_may_have_scopes ? find_records(cursor, err)
                                                                       : STEP_MORE;
    while (step == STEP_MORE && (step = cursor_next_domain(&cursor, err)) == STEP_MORE)
        if (!fold_domain(&folding, cursor.trace, &selection, err))
            step = STEP_FAILED;
    cursor_close(&cursor);
    if (step == STEP_END && others_may_have_scopes && !folding.found_structure &&
        !find_scopes_of_other_shards(&folding, capture, err))
        step = STEP_FAILED;
    Profile *profile = NULL;
    if (step == STEP_END && options->by == BY_MARKERS && !folding.found_structure)
        profile = without_markers(capture->context, err);
    else if (step == STEP_END && describe(&folding, err) &&
             (add_files_of_other_shards(&folding.frames, capture) || fail_memory(err)))
        profile = source_frames_shorten(&folding.frames, folding.profile, err);
    profile_free(folding.profile);
    vec_free(&folding.shortcomings);
    source_frames_free(&folding.frames);
    return profile;
}
