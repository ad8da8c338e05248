/* The counter tracks of a domain's Timeline: resident waves by engine, and each streamed counter by engine and CU. */
#include "analysis/residency.h"
#include "query/counters.h"
#include "query/timeline_plan.h"

typedef struct {
    const Text *name;
    int64_t time, value;
    int32_t track, group;
} LevelRow;

typedef struct {
    const TimelinePlan *plan;
    TrackRows *tracks;
    int32_t last_id;
    VEC(LevelRow) rows;
} Levels;

static bool begin_track(Levels *levels, const char *group_name, const Text *name) {
    Context *context = trace_context(levels->plan->trace);
    TrackRow row = {
        .name = name, .group_name = intern_string(context, group_name), .kind = intern_string(context, "counters")};
    bool is_same_group = levels->tracks->count && vec_last(levels->tracks)->group_name == row.group_name;
    row.group = is_same_group ? vec_last(levels->tracks)->group : ++levels->last_id;
    row.track = ++levels->last_id;
    return name && row.group_name && row.kind && vec_push(levels->tracks, row);
}

static bool add_level(Levels *levels, int se, int64_t cycle, int64_t value) {
    const TrackRow *track = vec_last(levels->tracks);
    EngineClock clock = clock_of_engine(&levels->plan->clock, se);
    int64_t time = max_i64(0, clock_ns(&clock, cycle) - levels->plan->origin);
    return vec_push(&levels->rows, (LevelRow){track->name, time, value, track->track, track->group});
}

static bool add_occupancy(Levels *levels, const ResidencySteps *steps) {
    bool ok = true;
    for (size_t i = 0; ok && i < steps->count; i++) {
        const ResidencyStep *step = &steps->items[i];
        int se = step->wave->se;
        ok =
            ((i && step[-1].wave->se == se) ||
             begin_track(levels, "[occupancy]", intern_format(trace_context(levels->plan->trace), "SE%d waves", se))) &&
            add_level(levels, se, step->time, step->waves);
    }
    return ok;
}

/* A period with no sample counted nothing. */
static bool add_series(Levels *levels, const Counters *counters, size_t first, size_t end, int index) {
    const CounterSample *samples = counters->samples.items;
    const Trace *trace = levels->plan->trace;
    const Text *name = counter_name(trace, &samples[first], index);
    bool ok = !name || begin_track(levels, "[counters]",
                                   intern_format(trace_context(trace), "%s SE%d/CU%d", name->bytes, samples[first].se,
                                                 samples[first].cu));
    for (size_t i = first; ok && name && i < end; i++) {
        int64_t gap = i + 1 < end ? samples[i + 1].time - samples[i].time : INT64_MAX;
        ok = add_level(levels, samples[i].se, samples[i].time, samples[i].values[index]) &&
             (counters->period == MISSING || gap <= counters->period + counters->period / 2 ||
              add_level(levels, samples[i].se, samples[i].time + counters->period, 0));
    }
    return ok;
}

static bool add_counters(Levels *levels, const Counters *counters) {
    const CounterSample *samples = counters->samples.items;
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < counters->samples.count; first = end) {
        while (end < counters->samples.count && !compare_series(&samples[end], &samples[first]))
            end++;
        for (int index = 0; ok && index < COUNTERS_PER_BANK; index++)
            ok = add_series(levels, counters, first, end, index);
    }
    return ok;
}

Table *timeline_counters(const TimelinePlan *plan, const Filter *filter, TrackRows *tracks, int32_t last_id,
                         sqtt_error *err) {
    static const Field fields[] = {FIELD(INTEGER, LevelRow, track), FIELD(INTEGER, LevelRow, group),
                                   FIELD(TEXT, LevelRow, name), FIELD(INTEGER, LevelRow, time),
                                   FIELD(INTEGER, LevelRow, value)};
    Levels levels = {.plan = plan, .tracks = tracks, .last_id = last_id};
    ResidencySteps steps = {0};
    Counters counters = {0};
    bool ok = residency_compute(plan->trace, &filter->base, PER_SE, false, &steps, err) &&
              load_counters(plan->trace, filter, &counters, err) &&
              ((add_occupancy(&levels, &steps) && add_counters(&levels, &counters)) || fail_memory(err));
    Table *table = ok ? table_from_structs(trace_context(plan->trace), &(Layout)LAYOUT(LevelRow, fields),
                                           levels.rows.items, levels.rows.count, err)
                      : NULL;
    if (table && counters.is_partial)
        table_note_gaps(table, LACKS_ROWS);
    vec_free(&levels.rows);
    vec_free(&steps);
    counters_free(&counters);
    return table;
}
