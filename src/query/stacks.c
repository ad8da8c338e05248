#include "query/stacks.h"

const char *const STACKS_BY_NAMES[] = {"", "markers", "source", "code-object", NULL};
const char *const METRIC_NAMES[] = {"cycles", "latency", "stall", "idle", "hits", NULL};

uint32_t kernel_node(Profile *profile, int64_t code_object, const Text *kernel) {
    uint32_t node = ROOT_NODE;
    if (code_object != MISSING)
        node =
            profile_child(profile, node, intern_format(profile->context, "code_object_%lld", (long long)code_object));
    return kernel ? profile_child(profile, node, kernel) : node;
}

bool profile_has_weight(const Profile *profile) {
    for (size_t i = 0; i < profile->nodes.count; i++)
        if (profile->nodes.items[i].self)
            return true;
    return false;
}

static Profile *stacks_by(Capture *capture, StackOptions options, StacksBy by, sqtt_error *err) {
    options.by = by;
    Profile *profile = (by == BY_MARKERS ? marker_stacks : code_stacks)(capture, &options, err);
    if (!profile)
        return NULL;
    return profile_if(profile,
                      ((profile->by = intern_string(capture->context, STACKS_BY_NAMES[by])) || fail_memory(err)) &&
                          (!options.query.where || conditions_check(options.query.where, err)));
}

Profile *query_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    bool needs_instructions = options->isa || options->metric != METRIC_CYCLES;
    if (options->by == BY_MARKERS && needs_instructions) {
        error_set(err, SQTT_ERROR_ARGUMENT,
                  "stacks by markers have only cycles and no instructions; take them by source");
        return NULL;
    }
    if (options->by != BY_DEFAULT || needs_instructions)
        return stacks_by(capture, *options, options->by == BY_DEFAULT ? BY_SOURCE : options->by, err);

    Profile *markers = stacks_by(capture, *options, BY_MARKERS, err);
    if (!markers || profile_has_weight(markers))
        return markers;
    Profile *source = stacks_by(capture, *options, BY_SOURCE, err);
    for (size_t i = 0; source && !profile_has_weight(source) && i < markers->notes.count; i++)
        source = profile_if(source, profile_add_note(source, markers->notes.items[i], err));
    profile_free(markers);
    return source;
}
