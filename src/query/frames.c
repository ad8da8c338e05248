#include "query/frames.h"

#include "base/files.h"

bool profile_has_weight(const Profile *profile) {
    for (size_t i = 0; i < profile->nodes.count; i++)
        if (profile->nodes.items[i].self)
            return true;
    return false;
}

uint32_t kernel_node(Profile *profile, int64_t code_object, const Text *kernel) {
    uint32_t node = ROOT_NODE;
    if (code_object != MISSING)
        node =
            profile_child(profile, node, intern_format(profile->context, "code_object_%lld", (long long)code_object));
    return kernel ? profile_child(profile, node, kernel) : node;
}

/* A loop is named by its header's line and by where that is in the kernel's own source. */
static const Text *loop_name(Context *context, const Loop *loop) {
    Chars outermost = {0};
    for (const char *rest = loop->code && loop->code->source ? loop->code->source->bytes : NULL; rest;)
        chain_next(&rest, &outermost);
    const char *place = outermost.start;
    return place ? intern_format(context, "loop@%lld (%s)", (long long)loop->header, path_base_name(place))
                 : intern_format(context, "loop@%lld", (long long)loop->header);
}

uint32_t loop_node(Profile *profile, uint32_t node, const Flow *flow, int32_t innermost) {
    for (int32_t depth = 0; innermost != NO_LOOP && depth <= flow->loops.items[innermost].depth; depth++) {
        const Loop *loop = &flow->loops.items[innermost];
        while (loop->depth > depth)
            loop = &flow->loops.items[loop->parent];
        node = profile_child(profile, node, loop_name(profile->context, loop));
    }
    return node;
}

const Text *numbered_frame(Context *context, const CodeRow *row) {
    return intern_format(context, "%lld: %s", (long long)row->line, row->text->bytes);
}

bool scope_frames(Profile *profile, const ScopeTree *tree, bool with_calls, ScopeFrames *frames) {
    frames->count = 0;
    if (!vec_reserve(frames, tree->nodes.count))
        return false;
    for (size_t i = NO_SCOPE + 1; i < tree->nodes.count; i++) {
        const ScopeNode *scope = &tree->nodes.items[i];
        const Text *name = scope->kernel ? scope->kernel->name : scope->name;
        uint32_t parent =
            scope->kernel ? kernel_node(profile, scope->kernel->code_object, NULL) : frames->items[scope->parent];
        uint32_t node =
            profile_child(profile, parent, name ? name : intern_string(profile->context, "[unknown kernel]"));
        if (node == NO_NODE)
            return false;
        if (with_calls)
            node_add(&profile->nodes.items[node], 0, scope->calls, MISSING);
        frames->items[i] = node;
    }
    return true;
}

const char *how_to_trace_a_wave(const Trace *trace) {
    if (trace->index.has.only_totals)
        return "only the totals of its instructions are here; this needs its wave files, or its .att and .out files";
    if (trace->generation->has_wgps)
        return "no wave was traced instruction by instruction; on RDNA only one SIMD is, so try another "
               "--att-simd-select or --att-target-cu, or a larger launch";
    return "no wave was traced instruction by instruction; try another --att-target-cu, a wider "
           "--att-shader-engine-mask or a larger launch";
}

bool shortcomings_add(Shortcomings *list, const char *text, const Domain *domain) {
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->items[i].text, text))
            return ++list->items[i].other_domains;
    return vec_push(list, (Shortcoming){text, domain->name, 0});
}

bool shortcomings_note(const Shortcomings *list, Profile *profile, const char *unit, sqtt_error *err) {
    for (size_t i = 0; i < list->count; i++) {
        Shortcoming lack = list->items[i];
        const char *domain = lack.first_domain->bytes;
        const Text *note = lack.other_domains ? intern_format(profile->context, "%s and %zu more: %s", domain,
                                                              lack.other_domains, lack.text)
                                              : intern_format(profile->context, "%s: %s", domain, lack.text);
        if (!profile_add_note(profile, note, err))
            return false;
    }
    return profile->notes.count || profile_has_weight(profile) ||
           profile_add_note(profile, intern_format(profile->context, "no selected wave has any traced %s", unit), err);
}
