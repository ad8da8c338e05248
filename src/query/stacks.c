#include "query/stacks.h"

const char *const STACKS_BY_NAMES[] = {"",        "markers",  "source",  "loops",   "regions", "code-object",
                                       "elapsed", "commands", "samples", "purpose", NULL};
const char *const METRIC_NAMES[] = {"cycles", "latency", "stall", "idle", "hits", NULL};

const DeclaredOptions STACK_OPTIONS = OPTIONS(
    StackOptions, WHERE_OPTION, REGIONS_OPTION, WHOLE_WAVE_OPTION, CHOICE_OPTION(StackOptions, by, STACKS_BY_NAMES),
    CHOICE_OPTION(StackOptions, metric, METRIC_NAMES), CHOICE_OPTION(StackOptions, sample_kind, SAMPLE_KIND_NAMES),
    FLAG_OPTION(StackOptions, isa), FLAG_OPTION(StackOptions, numbered), FLAG_OPTION(StackOptions, states));

bool other_shards_have_records(const Capture *capture) {
    for (size_t i = 0; i < capture->other_domains.count; i++)
        if (folder_of(capture->inputs, capture->other_domains.items[i])->has_records)
            return true;
    return false;
}

static bool is_by_charges(StacksBy by) {
    return by == BY_ELAPSED || by == BY_PURPOSE;
}

static Profile *stacks_by(Capture *capture, StackOptions options, StacksBy by, sqtt_error *err) {
    options.by = by;
    bool is_by_time = by == BY_MARKERS && !options.isa && !options.states && options.metric == METRIC_CYCLES;
    Profile *profile = by == BY_SAMPLES    ? sample_stacks(capture, &options, err)
                       : is_by_charges(by) ? elapsed_stacks(capture, &options, err)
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
    Filter filter = capture_filter(capture, options->query.where);
    Cursor cursor = {.capture = capture, .filter = &filter};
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
        (is_by(own, BY_SOURCE) && !other_shards_have_records(capture)))
        return own;
    Capture *rest = capture_other_shards(capture, err);
    Profile *others = rest ? stacks_of_traces(rest, options, err) : NULL;
    capture_release(rest);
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
    if (capture->is_sharded)
        return stacks_of_shard(capture, options, err);
    bool is_plain = !options->states && options->metric == METRIC_CYCLES && !options->query.where;
    if (capture_has_file(capture, FILE_PPROF) && !options->states && !options->query.where && !options->isa)
        return pprof_stacks(capture, options, err);
    if (is_plain && !options->isa && capture_has_file(capture, FILE_FOLDED))
        return folded_stacks(capture, err);
    bool has_traces = capture->domains.count || !capture->found->files.count ||
                      capture_has_file(capture, FILE_FOLDED) || capture_has_file(capture, FILE_PPROF);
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

static const char *fault_in(const Capture *capture, const StackOptions *options, StacksBy by) {
    if (options->states && options->metric != METRIC_CYCLES)
        return "states split cycles, and no other metric";
    if (by == BY_REGIONS && !regions_of(capture, &options->query)->count) {
        give_reason(options, "no-regions");
        return "stacks by regions need some regions";
    }
    if (by >= BY_COMMANDS && (options->states || options->metric != METRIC_CYCLES))
        return "only a thread trace has metrics and states";
    if (is_by_charges(by) && options->metric != METRIC_CYCLES) {
        give_reason(options, "elapsed-metric");
        return "elapsed time is in cycles, and has no other metric";
    }
    if (by >= BY_COMMANDS && capture->is_sharded)
        return "only the stacks of thread traces can be sharded";
    if (capture_has_file(capture, FILE_FOLDED) && capture->domains.count)
        return "folded files and thread traces cannot be added up; give one kind of input";
    if (capture_has_file(capture, FILE_PPROF) && (capture->domains.count || capture_has_file(capture, FILE_FOLDED)))
        return "pprof files cannot be added to folded files or thread traces; give one kind of input";
    return NULL;
}

static StacksBy implied_by(const Capture *capture, const StackOptions *options) {
    if (regions_of(capture, &options->query)->count)
        return BY_REGIONS;
    return options->sample_kind ? BY_SAMPLES : BY_DEFAULT;
}

Profile *query_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    StacksBy by = options->by ? options->by : implied_by(capture, options);
    const char *fault = fault_in(capture, options, by);
    if (fault) {
        error_set(err, SQTT_ERROR_ARGUMENT, "%s", fault);
        return NULL;
    }
    Profile *profile = by == BY_DEFAULT ? default_stacks(capture, options, err) : stacks_by(capture, *options, by, err);
    if (profile)
        profile->partial |= capture->search->lacks_inputs;
    return profile;
}
