/* capture:timeline(): a group for each kernel with tracks for its waves, and one group for the wave slots. */
#include "analysis/records.h"
#include "query/timeline_plan.h"
#include "source/dispatches.h"
#include "trace/load.h"

static const char *const TIMELINE_UNIT_NAMES[] = {"ns", "cycles", NULL};

const DeclaredOptions TIMELINE_OPTIONS = OPTIONS(
    TimelineOptions, WHERE_OPTION, REGIONS_OPTION, WHOLE_WAVE_OPTION, FLAG_OPTION(TimelineOptions, instructions),
    FLAG_OPTION(TimelineOptions, counters), CHOICE_OPTION(TimelineOptions, unit, TIMELINE_UNIT_NAMES),
    {OPTION_AT(TimelineOptions, clock_rate_ghz, TAKES_GIGAHERTZ), .choices = NULL});

/* Viewers read times as doubles of microseconds, which blur nanoseconds far from zero. */
#define LARGEST_UNSHIFTED_START (INT64_C(1) << 40)

typedef struct {
    TimelinePlan *plan;
    Context *context;
    TrackRows rows;
    IntMap groups; /* by the id of their name */
    int32_t last_id;
} Planner;

TimelinePlan *timeline_plan_retain(TimelinePlan *plan) {
    plan->references++;
    return plan;
}

void timeline_plan_release(void *state) {
    TimelinePlan *plan = state;
    if (--plan->references)
        return;
    trace_release(plan->trace);
    capture_release(plan->capture);
    vec_free(&plan->waves);
    free(plan->tracks);
    free(plan->engine_ends);
    kept_points_free(&plan->points);
    free(plan);
}

/* Gives the new track, or 0 if memory ran out. */
static int32_t add_track(Planner *planner, const Text *group_name, const Text *name, const char *kind,
                         const Text *wave) {
    if (!group_name || !name || planner->last_id > INT32_MAX - 2 ||
        (!intmap_get(&planner->groups, group_name->id) &&
         !intmap_put(&planner->groups, group_name->id, (uint64_t)++planner->last_id)))
        return 0;
    TrackRow row = {++planner->last_id,
                    (int32_t)intmap_get(&planner->groups, group_name->id),
                    name,
                    group_name,
                    intern_string(planner->context, kind),
                    wave};
    return row.kind && vec_push(&planner->rows, row) ? row.track : 0;
}

/* The label names a wave for scripts; this names it for people. NULL if memory ran out. */
static const Text *wave_title(Planner *planner, Wave *wave) {
    const Text *label = wave_label(planner->plan->trace, wave);
    if (!label || !planner->plan->trace->generation->has_wgps || wave->cu == UNKNOWN_CU)
        return label;
    return intern_format(planner->context, "SE%d/SA%d/WGP%d%s", wave->se, wave->cu / WGPS_PER_ARRAY,
                         wave->cu % WGPS_PER_ARRAY, strstr(label->bytes, "/SIMD"));
}

static int32_t add_wave_track(Planner *planner, Wave *wave, const Text *name, const char *kind) {
    const Text *kernel = wave->kernel_name ? wave->kernel_name : intern_string(planner->context, "[unknown kernel]");
    int32_t track = add_track(planner, kernel, name, kind, wave->label);
    if (track)
        planner->plan->tracks[wave->number].group = vec_last(&planner->rows)->group;
    return track;
}

static bool add_instruction_tracks(Planner *planner, Wave *wave, const Text *title, int count) {
    for (int i = 0; i < count; i++) {
        const Text *name = i ? intern_format(planner->context, "%s instructions %d", title->bytes, i + 1)
                             : intern_format(planner->context, "%s instructions", title->bytes);
        int32_t track = add_wave_track(planner, wave, name, "instructions");
        if (!track)
            return false;
        if (!i)
            planner->plan->tracks[wave->number].first_instructions = track;
    }
    return true;
}

static bool add_kernel_tracks(Planner *planner, const Selection *selection, sqtt_error *err) {
    TimelinePlan *plan = planner->plan;
    WaveList listed = {0};
    WaveStream files = {0};
    bool ok = !plan->options.instructions || (selection_list_traced(selection, plan->trace, &listed, err) &&
                                              waves_open(&files, plan->trace, &listed, WAVES_READ_AGAIN, err));
    vec_free(&listed);
    for (size_t i = 0; ok && i < plan->waves.count; i++) {
        Wave *wave = plan->waves.items[i];
        TracedWave traced = {0};
        Packing packing = {0};
        if (files.trace && wave->is_traced)
            ok = waves_next(&files, &traced, err) == STEP_MORE;
        for (Instruction at; ok && next_instruction(&traced.instructions, &at);)
            pack_slice(&packing, &at.time, at.time + at.duration);
        bool has_scopes = regions_of(plan->capture, &plan->options.query)->count ? wave->is_traced : wave->records;
        const Text *title;
        if (ok && (has_scopes || packing.count))
            ok = ((title = wave_title(planner, wave)) &&
                  (!has_scopes ||
                   (plan->tracks[wave->number].markers = add_wave_track(planner, wave, title, "markers"))) &&
                  add_instruction_tracks(planner, wave, title, packing.count)) ||
                 fail_memory(err);
    }
    plan->lacks_slices |= files.lacks_some;
    waves_close(&files);
    return ok;
}

static bool add_slot_tracks(Planner *planner) {
    TimelinePlan *plan = planner->plan;
    const Wave *before = NULL;
    for (size_t i = 0; i < plan->waves.count; i++) {
        Wave *wave = plan->waves.items[i];
        if (wave->start == MISSING)
            continue;
        if (!before || before - before->instance != wave - wave->instance) {
            const Text *label = wave_title(planner, wave);
            const Text *name = label ? intern(planner->context, label->bytes, strcspn(label->bytes, "#")) : NULL;
            if (!add_track(planner, intern_string(planner->context, "[wave slots]"), name, "waves", NULL))
                return false;
            plan->lifetime_group = vec_last(&planner->rows)->group;
        }
        plan->tracks[wave->number].lifetime = planner->last_id;
        before = wave;
    }
    return true;
}

/* Lists the engine's waves, and lowers *earliest to its first time. */
static bool survey(TimelinePlan *plan, size_t index, const Selection *selection, int64_t *earliest, sqtt_error *err) {
    Engine *engine = &plan->trace->engines.items[index];
    if (!selection->takes_engine(selection, engine->se))
        return true;
    if (!engine_survey(plan->trace, engine, err) ||
        !selection_list_waves(selection, plan->trace, engine, &plan->waves, err))
        return false;
    plan->lacks_slices |= engine->lacks_records;
    int64_t first = engine->is_surveyed ? engine->first_record_time : MAX_CYCLE, last = engine->last_record_time;
    for (size_t i = 0; i < engine->slots.count; i++) {
        const Slot *slot = &engine->slots.items[i];
        const Wave *latest = &slot->waves[slot->count - 1];
        first = slot->waves->start == MISSING ? first : min_i64(first, slot->waves->start);
        last = max_i64(last, max_i64(latest->start, latest->stop));
    }
    EngineClock clock = clock_of_engine(&plan->clock, engine->se);
    plan->engine_ends[index] = last;
    *earliest = first == MAX_CYCLE ? *earliest : min_i64(*earliest, clock_ns(&clock, first));
    return true;
}

static Table *plan_tracks(TimelinePlan *plan, const Filter *filter, Table **counters, sqtt_error *err) {
    static const Field fields[] = {FIELD(INTEGER, TrackRow, track), FIELD(TEXT, TrackRow, name),
                                   FIELD(INTEGER, TrackRow, group), FIELD(TEXT, TrackRow, group_name),
                                   FIELD(TEXT, TrackRow, kind),     FIELD(TEXT, TrackRow, wave)};
    const Selection *selection = &filter->base;
    Trace *trace = plan->trace;
    Planner planner = {.plan = plan, .context = trace_context(trace)};
    int64_t earliest = INT64_MAX;
    bool ok = (plan->engine_ends = new_array(int64_t, trace->engines.count)) || fail_memory(err);
    for (size_t i = 0; ok && i < trace->engines.count; i++)
        ok = survey(plan, i, selection, &earliest, err);
    plan->origin = earliest != INT64_MAX && (earliest < 0 || earliest > LARGEST_UNSHIFTED_START) ? earliest : 0;
    plan->track_count = trace->wave_count;
    ok = ok && ((plan->tracks = new_array(WaveTracks, plan->track_count)) || fail_memory(err)) &&
         add_kernel_tracks(&planner, selection, err) && (add_slot_tracks(&planner) || fail_memory(err)) &&
         (!plan->options.counters ||
          (*counters = timeline_counters(plan, filter, &planner.rows, planner.last_id, err))) &&
         conditions_check(&filter->where, err);
    Table *table = ok ? table_from_structs(planner.context, &(Layout)LAYOUT(TrackRow, fields), planner.rows.items,
                                           planner.rows.count, err)
                      : NULL;
    vec_free(&planner.rows);
    intmap_free(&planner.groups);
    return table;
}

bool query_timeline(Capture *capture, Domain *domain, const TimelineOptions *options, Timeline *timeline,
                    sqtt_error *err) {
    static const char *const clocks[] = {
        [CLOCK_CYCLES] = "cycles", [CLOCK_GIVEN_RATE] = "rate", [CLOCK_FROM_PAIRS] = "realtime"};
    TimelinePlan *plan = new_zeroed(TimelinePlan);
    if (!plan)
        return fail_memory(err);
    *plan = (TimelinePlan){.references = 1, .capture = capture_retain(capture), .options = *options};
    plan->options.query.where = NULL;
    Filter filter = capture_filter(capture, options->query.where);
    bool ok = (plan->trace = inputs_load(capture->inputs, domain, err)) && trace_complete_text(plan->trace, err) &&
              (!filter_needs_dispatches(&filter) || inputs_find_dispatches(capture->inputs, plan->trace, err));
    if (ok) {
        plan->clock = clock_of(plan->trace, options->clock_rate_ghz, options->unit == IN_CYCLES);
        timeline->name = domain->name;
        timeline->unit = intern_string(capture->context, plan->clock.kind == CLOCK_CYCLES ? "cycles" : "ns");
        timeline->clock = intern_string(capture->context, clocks[plan->clock.kind]);
        ok =
            ((timeline->unit && timeline->clock) || fail_memory(err)) &&
            (timeline->parts[TIMELINE_TRACKS] = plan_tracks(plan, &filter, &timeline->parts[TIMELINE_COUNTERS], err)) &&
            (timeline->parts[TIMELINE_SLICES] = timeline_slices(plan, err)) &&
            (timeline->parts[TIMELINE_INSTANTS] = timeline_instants(plan, err)) &&
            timeline_complete(timeline, capture->context, err);
        timeline->origin = plan->origin;
    }
    timeline_plan_release(plan);
    return ok;
}
