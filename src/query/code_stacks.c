/* Each instruction's cost goes to its kernel, then to its chain of inlined source lines. */
#include "base/files.h"
#include "decode/costs.h"
#include "query/stacks.h"

#define CHAIN_SEPARATOR " -> "

/* A frame is first named by its whole path; the short names are known only once every file is. */
typedef struct {
    const Text *frame;
    size_t file, path_length;
} Location;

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
    VEC(const char *) files;
    VEC(Location) locations;
    IntMap file_numbers, known_frames; /* by text id */
    VEC(const Text *) chain;           /* innermost first */
    const Text *chain_source;
} CodeFolding;

static bool add_location(CodeFolding *folding, const char *start, size_t length) {
    Context *context = folding->profile->context;
    const Text *frame = intern(context, start, length);
    if (!frame || !vec_push(&folding->chain, frame))
        return false;
    if (intmap_get(&folding->known_frames, frame->id))
        return true;
    const char *colon = memrchr(start, ':', length);
    const Text *path = intern(context, start, colon ? (size_t)(colon - start) : length);
    if (!path || (!intmap_get(&folding->file_numbers, path->id) &&
                  !(vec_push(&folding->files, path->bytes) &&
                    intmap_put(&folding->file_numbers, path->id, folding->files.count))))
        return false;
    Location location = {frame, intmap_get(&folding->file_numbers, path->id) - 1, path->length};
    return vec_push(&folding->locations, location) && intmap_put(&folding->known_frames, frame->id, 1);
}

static bool split_chain(CodeFolding *folding, const Text *source) {
    if (source == folding->chain_source)
        return true;
    folding->chain_source = source;
    folding->chain.count = 0;
    for (const char *at = source ? source->bytes : NULL, *end; at; at = end ? end + strlen(CHAIN_SEPARATOR) : NULL) {
        end = strstr(at, CHAIN_SEPARATOR);
        if (!add_location(folding, at, end ? (size_t)(end - at) : strlen(at)))
            return false;
    }
    return true;
}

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
    bool is_kernel = false;
    for (size_t i = 0; function && i < trace->kernels.count; i++)
        is_kernel |= trace->kernels.items[i]->name == function;
    if (is_kernel || !sole || (function && !sole->symbol))
        return kernel_node(profile, code_object, function);
    uint32_t node = kernel_node(profile, sole->code_object != MISSING ? sole->code_object : code_object, sole->name);
    return function ? profile_child(profile, node, function) : node;
}

static int64_t weight_of(Cost cost, Metric metric) {
    const int64_t weights[] = {add_known(cost.latency, cost.idle), cost.latency, cost.stall, cost.idle, cost.hits};
    return weights[metric];
}

/* `row` is NULL for lines that code.json lacks. */
static bool add_row(CodeFolding *folding, const Trace *trace, uint32_t node, const CodeRow *row, Cost cost) {
    Profile *profile = folding->profile;
    bool by_source = folding->options->by == BY_SOURCE;
    for (size_t i = folding->chain.count; i--;)
        node = profile_child(profile, node, folding->chain.items[i]);
    if (!row || (by_source && trace->code.has_source && !row->source))
        node = profile_child(profile, node, intern_string(profile->context, row ? "[no source]" : "[unknown line]"));
    bool is_leaf = row && (folding->options->isa || (by_source && !trace->code.has_source));
    if (is_leaf)
        node = profile_child(profile, node, row->text);
    if (node == ROOT_NODE)
        node = profile_child(profile, node, intern_string(profile->context, "[unknown kernel]"));
    if (node != NO_NODE)
        node_add(&profile->nodes.items[node], weight_of(cost, folding->options->metric), is_leaf ? cost.hits : MISSING,
                 cost.hits);
    return node != NO_NODE;
}

static bool add_rows(CodeFolding *folding, const Trace *trace, const Cost *costs) {
    const Kernel *sole = sole_kernel(trace);
    const CodeRow *owner = NULL;
    uint32_t node = NO_NODE;
    for (size_t i = 0; i <= trace->code.rows.count; i++) {
        const CodeRow *row = i < trace->code.rows.count ? &trace->code.rows.items[i] : NULL;
        /* Files that have no weight count too, so that a file's name does not depend on the metric. */
        if (!split_chain(folding, row && folding->options->by == BY_SOURCE ? row->source : NULL))
            return false;
        if (weight_of(costs[i], folding->options->metric) <= 0)
            continue;
        if (!owner || !row || owner->function != row->function || owner->code_object != row->code_object)
            node = function_node(folding->profile, trace, sole, owner = row);
        if (!add_row(folding, trace, node, row, costs[i]))
            return false;
    }
    return true;
}

static const char *shortcoming(const CodeFolding *folding, const Trace *trace, const Costs *costs, bool is_filtered) {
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
    Profile *profile = folding->profile;
    Costs costs;
    bool ok =
        costs_compute(trace, selection, &costs, err) && (add_rows(folding, trace, costs.rows) || fail_memory(err));
    bool is_filtered =
        selection->conditions.count || trace->capture->options.places.count || trace->capture->options.kernel;
    const char *note = ok ? shortcoming(folding, trace, &costs, is_filtered) : NULL;
    if (note)
        ok = add_shortcoming(folding, note, trace->domain) || fail_memory(err);
    profile->partial |=
        costs.is_partial || (costs.is_known && folding->options->metric == METRIC_STALL && trace_is_v2(trace));
    free(costs.rows);
    return ok;
}

static Profile *with_short_names(const CodeFolding *folding, sqtt_error *err) {
    const char **endings = new_array(const char *, folding->files.count);
    IntMap names = {0};
    bool ok = endings && shortest_unique_endings(folding->files.items, folding->files.count, endings);
    for (size_t i = 0; ok && i < folding->locations.count; i++) {
        Location location = folding->locations.items[i];
        const Text *name = intern_format(folding->profile->context, "%s%s", endings[location.file],
                                         location.frame->bytes + location.path_length);
        ok = name && intmap_put_pointer(&names, location.frame->id, name);
    }
    Profile *profile = ok || fail_memory(err) ? profile_rename(folding->profile, &names, err) : NULL;
    intmap_free(&names);
    free((void *)endings);
    return profile;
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
    if (!(profile->unit = intern_string(profile->context, units[metric])))
        return fail_memory(err);
    return profile->notes.count || profile_has_weight(profile) ||
           profile_add_note(profile,
                            intern_format(profile->context, "no selected wave has any traced %s", units[metric]), err);
}

Profile *code_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    Selection selection = selection_of(&options->query);
    Tour tour = {.capture = capture, .selection = &selection};
    CodeFolding folding = {.profile = profile_new(capture->context, err), .options = options};
    Step step = folding.profile ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && (step = tour_next_domain(&tour, err)) == STEP_MORE)
        if (!fold_domain(&folding, tour.trace, &selection, err))
            step = STEP_FAILED;
    tour_end(&tour);
    Profile *profile = step == STEP_END && describe(&folding, err) ? with_short_names(&folding, err) : NULL;
    profile_free(folding.profile);
    vec_free(&folding.shortcomings);
    vec_free(&folding.files);
    vec_free(&folding.locations);
    vec_free(&folding.chain);
    intmap_free(&folding.file_numbers);
    intmap_free(&folding.known_frames);
    return profile;
}
