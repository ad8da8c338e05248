#include "query/stacks.h"

const char *const STACKS_BY_NAMES[] = {"", "markers", "source", "loops", "regions", "code-object", "commands", NULL};
const char *const METRIC_NAMES[] = {"cycles", "latency", "stall", "idle", "hits", NULL};

bool profile_has_weight(const Profile *profile) {
    for (size_t i = 0; i < profile->nodes.count; i++)
        if (profile->nodes.items[i].self)
            return true;
    return false;
}

static Profile *stacks_by(Capture *capture, StackOptions options, StacksBy by, sqtt_error *err) {
    options.by = by;
    bool is_by_time = by == BY_MARKERS && !options.isa && !options.states && options.metric == METRIC_CYCLES;
    Profile *profile = by == BY_COMMANDS ? command_stacks(capture, err)
                                         : (is_by_time ? marker_stacks : code_stacks)(capture, &options, err);
    if (!profile)
        return NULL;
    return profile_if(profile,
                      ((profile->by = intern_string(capture->context, STACKS_BY_NAMES[by])) || fail_memory(err)) &&
                          (!options.query.where || conditions_check(options.query.where, err)));
}

/* Without source lines, loops tell more about where a wave waits than single instructions do. */
static bool choose_fallback(Capture *capture, const StackOptions *options, StacksBy *by, sqtt_error *err) {
    Selection selection = selection_of(&options->query);
    Tour tour = {.capture = capture, .selection = &selection};
    Step step = STEP_MORE;
    *by = options->states ? BY_LOOPS : BY_SOURCE;
    while (*by != BY_SOURCE && (step = tour_next_domain(&tour, err)) == STEP_MORE)
        *by = tour.trace->code.has_source ? BY_SOURCE : *by;
    tour_end(&tour);
    return step != STEP_FAILED;
}

Profile *query_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    bool has_regions = regions_of(capture, &options->query)->count;
    if ((options->states && options->metric != METRIC_CYCLES) || (options->by == BY_REGIONS && !has_regions)) {
        error_set(err, SQTT_ERROR_ARGUMENT,
                  options->states && options->metric != METRIC_CYCLES ? "states split cycles, and no other metric"
                                                                      : "stacks by regions need some regions");
        return NULL;
    }
    bool is_plain = options->by == BY_DEFAULT && !has_regions && !options->isa && !options->states &&
                    options->metric == METRIC_CYCLES;
    if (capture_has_file(capture, FILE_FOLDED) && capture->domains.count) {
        error_set(err, SQTT_ERROR_ARGUMENT,
                  "folded files and thread traces cannot be added up; give one kind of input");
        return NULL;
    }
    if (is_plain && capture_has_file(capture, FILE_FOLDED))
        return folded_stacks(capture, err);
    if (is_plain && !capture->domains.count && !capture->found.raw_trace_count && capture->found.files.count)
        return stacks_by(capture, *options, BY_COMMANDS, err);
    if (options->by != BY_DEFAULT || has_regions)
        return stacks_by(capture, *options, options->by == BY_DEFAULT ? BY_REGIONS : options->by, err);

    Profile *markers = stacks_by(capture, *options, BY_MARKERS, err);
    if (!markers || profile_has_weight(markers))
        return markers;
    StacksBy by;
    Profile *code = choose_fallback(capture, options, &by, err) ? stacks_by(capture, *options, by, err) : NULL;
    for (size_t i = 0; code && !profile_has_weight(code) && i < markers->notes.count; i++)
        code = profile_if(code, profile_add_note(code, markers->notes.items[i], err));
    profile_free(markers);
    return code;
}
