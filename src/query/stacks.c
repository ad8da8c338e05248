#include "query/stacks.h"

#include "query/shards.h"

const char *const STACKS_BY_NAMES[] = {"",         "markers", "source", "loops", "regions", "code-object",
                                       "commands", "samples", NULL};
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
    Profile *profile = by == BY_SAMPLES    ? sample_stacks(capture, &options, err)
                       : by == BY_COMMANDS ? command_stacks(capture, err)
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
    Cursor cursor = {.capture = capture, .selection = &selection};
    Step step = STEP_MORE;
    *by = options->states ? BY_LOOPS : BY_SOURCE;
    while (*by != BY_SOURCE && (step = cursor_next_domain(&cursor, err)) == STEP_MORE)
        *by = cursor.trace->code.has_source ? BY_SOURCE : *by;
    cursor_close(&cursor);
    return step != STEP_FAILED;
}

static Profile *stacks_of_traces(Capture *capture, const StackOptions *options, sqtt_error *err) {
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

static bool is_by(const Profile *profile, StacksBy by) {
    return !strcmp(profile->by->bytes, STACKS_BY_NAMES[by]);
}

/* Markers come before source lines, and those before loops, whichever shard has them. */
static Profile *stacks_of_shard(Capture *capture, const StackOptions *options, sqtt_error *err) {
    Profile *own = stacks_of_traces(capture, options, err);
    if (!own || !profile_has_weight(own) || is_by(own, BY_MARKERS) || !capture->other_domains.count ||
        (is_by(own, BY_SOURCE) && !shard_others_have_records(capture)))
        return own;
    ShardVisit visit = shard_enter_others(capture);
    Profile *others = stacks_of_traces(capture, options, err);
    shard_leave_others(capture, &visit);
    if (!others)
        return profile_if(own, false);
    StacksBy by = is_by(others, BY_MARKERS) ? BY_MARKERS : is_by(others, BY_SOURCE) ? BY_SOURCE : BY_DEFAULT;
    profile_free(others);
    if (by == BY_DEFAULT || is_by(own, by))
        return own;
    profile_free(own);
    return stacks_by(capture, *options, by, err);
}

/* The first that has any weight, of the thread traces, the PC samples and the commands. */
static Profile *default_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    if (capture->options.shard.count)
        return stacks_of_shard(capture, options, err);
    bool is_plain = !options->states && options->metric == METRIC_CYCLES && !options->query.where;
    if (is_plain && !options->isa && capture_has_file(capture, FILE_FOLDED))
        return folded_stacks(capture, err);
    bool has_traces = capture->domains.count || capture->found.raw_trace_count || !capture->found.files.count ||
                      capture_has_file(capture, FILE_FOLDED);
    Profile *traced = has_traces || !is_plain ? stacks_of_traces(capture, options, err) : NULL;
    if (!is_plain || (has_traces && (!traced || profile_has_weight(traced))))
        return traced;
    Profile *sampled = stacks_by(capture, *options, BY_SAMPLES, err);
    if (!sampled || profile_has_weight(sampled) || (!traced && capture_has_file(capture, FILE_PC_SAMPLES))) {
        profile_free(traced);
        return sampled;
    }
    profile_free(sampled);
    return traced ? traced : stacks_by(capture, *options, BY_COMMANDS, err);
}

Profile *query_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    bool has_regions = regions_of(capture, &options->query)->count;
    StacksBy by = options->by ? options->by : has_regions ? BY_REGIONS : options->sample_kind ? BY_SAMPLES : BY_DEFAULT;
    const char *fault = options->states && options->metric != METRIC_CYCLES ? "states split cycles, and no other metric"
                        : by == BY_REGIONS && !has_regions                  ? "stacks by regions need some regions"
                        : by >= BY_COMMANDS && (options->states || options->metric != METRIC_CYCLES)
                            ? "only a thread trace has metrics and states"
                        : by >= BY_COMMANDS && capture->options.shard.count
                            ? "only the stacks of thread traces can be sharded"
                        : capture_has_file(capture, FILE_FOLDED) && capture->domains.count
                            ? "folded files and thread traces cannot be added up; give one kind of input"
                            : NULL;
    if (fault) {
        error_set(err, SQTT_ERROR_ARGUMENT, "%s", fault);
        return NULL;
    }
    Profile *profile = by == BY_DEFAULT ? default_stacks(capture, options, err) : stacks_by(capture, *options, by, err);
    if (profile)
        profile->partial |= capture->lacks_inputs;
    return profile;
}
