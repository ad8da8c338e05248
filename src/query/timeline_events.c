/* The slices and instants of a domain's Timeline. */
#include "analysis/scopes.h"
#include "query/timeline_plan.h"

/* Past this, the instants read the records again, so that memory does not grow with the capture. */
enum { MOST_KEPT_BYTES = 16 << 20 };
enum { ABSENT = -1, CATEGORY_WAVE = MARKER_KIND_COUNT, CATEGORY_INSTRUCTION, EVENT_CATEGORY_COUNT };

/* An instant uses `start` as its time. */
typedef struct {
    const Text *name, *category, *source;
    const Words *payload;
    int64_t start, duration, cycles, line, stall;
    int32_t track, group, depth, open, instance;
} Event;

typedef struct {
    StructScan base;
    TimelinePlan *plan;
    const Text *categories[EVENT_CATEGORY_COUNT], *unknown_kernel, *unknown_line;
    EngineClock clock;
    int clock_se;
    size_t next_engine, next_wave, next_point;
    KeptPoints passed;
    bool is_keeping_points, has_kept_points;
    MarkerSource source;
    ScopeTracker tracker;
    WaveStream files;
    VEC(Event) events;
} EventScan;

static bool open_events(Scan *scan, sqtt_error *err) {
    static const char *const categories[EVENT_CATEGORY_COUNT] = {[MARKER_UNKNOWN] = "sqtt.user",
                                                                 [MARKER_FUNCTION] = "sqtt.function",
                                                                 [MARKER_USER] = "sqtt.user",
                                                                 [MARKER_POINT] = "sqtt.point",
                                                                 [MARKER_KERNEL] = "sqtt.function",
                                                                 [CATEGORY_WAVE] = "sqtt.wave",
                                                                 [CATEGORY_INSTRUCTION] = "sqtt.instruction"};
    EventScan *self = (EventScan *)scan;
    Context *context = scan->table->context;
    self->plan = scan->table->state;
    if (self->plan->lacks_slices)
        scan->gaps |= LACKS_ROWS;
    scan->hints.count = 0; /* it gives every row, and so the table learns how many there are */
    self->clock_se = ABSENT;
    self->has_kept_points = self->plan->points.is_whole;
    self->is_keeping_points = !self->has_kept_points;
    self->tracker.whole_wave = self->plan->options.query.whole_wave;
    bool ok = (self->unknown_kernel = intern_string(context, "[unknown kernel]")) &&
              (self->unknown_line = intern_string(context, "[unknown line]"));
    for (size_t i = 0; ok && i < COUNT_OF(categories); i++)
        ok = (self->categories[i] = intern_string(context, categories[i])) != NULL;
    return ok || fail_memory(err);
}

static void close_events(Scan *scan) {
    EventScan *self = (EventScan *)scan;
    marker_source_close(&self->source);
    scopes_free(&self->tracker);
    waves_close(&self->files);
    kept_points_free(&self->passed);
    vec_free(&self->events);
}

static Event event_between(EventScan *self, const Wave *wave, int64_t start, int64_t stop) {
    if (wave->se != self->clock_se)
        self->clock = clock_of_engine(&self->plan->clock, self->clock_se = wave->se);
    int64_t first = max_i64(0, clock_ns(&self->clock, start) - self->plan->origin);
    int64_t last = stop == start ? first : max_i64(first, clock_ns(&self->clock, stop) - self->plan->origin);
    return (Event){.start = first,
                   .duration = last - first,
                   .cycles = stop - start,
                   .line = MISSING,
                   .stall = MISSING,
                   .group = self->plan->tracks[wave->number].group,
                   .open = ABSENT,
                   .instance = ABSENT};
}

static Step offer_events(EventScan *self, bool ok, sqtt_error *err) {
    return ok ? struct_scan_offer((Scan *)self, self->events.items, self->events.count) : step_out_of_memory(err);
}

static int32_t marker_track(const TimelinePlan *plan, const Wave *wave) {
    return wave->number < plan->track_count ? plan->tracks[wave->number].markers : 0;
}

static bool has_marker_tracks(const TimelinePlan *plan, const Engine *engine) {
    for (size_t i = 0; i < engine->slots.count; i++)
        for (uint32_t instance = 0; instance < engine->slots.items[i].count; instance++)
            if (marker_track(plan, &engine->slots.items[i].waves[instance]))
                return true;
    return false;
}

static Step next_markers(EventScan *self, unsigned wanted, sqtt_error *err) {
    Trace *trace = self->plan->trace;
    self->events.count = 0;
    Step step = marker_source_next(&self->source, err);
    if (step != STEP_END)
        return step;
    marker_source_close(&self->source);
    while (self->next_engine < trace->engines.count) {
        Engine *engine = &trace->engines.items[self->next_engine++];
        const Capture *capture = self->plan->capture;
        MarkerPlan plan = {&capture->filter.base, regions_of(capture, &self->plan->options.query),
                           wanted | clock_flag(capture)};
        if (has_marker_tracks(self->plan, engine))
            return marker_source_open(&self->source, trace, engine, plan, err) ? STEP_MORE : STEP_FAILED;
    }
    return STEP_END;
}

static bool add_scopes(EventScan *self) {
    if (!scopes_follow(&self->tracker, self->source.markers, self->source.count) ||
        !vec_reserve(&self->events, self->tracker.closed.count))
        return false;
    for (size_t i = 0; i < self->tracker.closed.count; i++) {
        const Scope *scope = &self->tracker.closed.items[i];
        int32_t track = marker_track(self->plan, scope->wave);
        if (!track)
            continue;
        Event *event = &self->events.items[self->events.count++];
        *event = event_between(self, scope->wave, scope->start, scope->stop);
        event->track = track;
        event->name = scope->entry->name;
        event->category = self->categories[scope->entry->kind];
        event->source = scope->entry->source;
        event->depth = scope->depth;
        event->open = scope->open ? true : ABSENT;
    }
    return true;
}

/* A wave with no retire is drawn up to the next one in its slot, or to the last thing known of its engine. */
static bool add_lifetime(EventScan *self, const Wave *wave) {
    const TimelinePlan *plan = self->plan;
    const Engine *engine = trace_find_engine(plan->trace, wave->se);
    const Wave *next = wave + 1;
    bool has_next = next < plan->trace->waves.items + plan->trace->waves.count && next->instance;
    int64_t limit = has_next ? next->start : plan->engine_ends[engine - plan->trace->engines.items];
    Event event = event_between(self, wave, wave->start, wave->stop == MISSING ? limit : min_i64(wave->stop, limit));
    event.track = plan->tracks[wave->number].lifetime;
    event.group = plan->lifetime_group;
    event.name = wave->kernel_name ? wave->kernel_name : self->unknown_kernel;
    event.category = self->categories[CATEGORY_WAVE];
    event.cycles = wave->stop == MISSING ? MISSING : wave->stop - wave->start;
    event.open = wave->stop == MISSING ? true : ABSENT;
    event.instance = wave->instance;
    return vec_push(&self->events, event);
}

static bool add_instructions(EventScan *self, const TracedWave *traced) {
    const Trace *trace = self->plan->trace;
    int32_t first_track = self->plan->tracks[traced->wave->number].first_instructions;
    Packing packing = {0};
    InstructionWalk walk = traced->instructions;
    if (!vec_reserve(&self->events, (size_t)(walk.end - walk.next)))
        return false;
    for (Instruction at; next_instruction(&walk, &at);) {
        const Instruction *instruction = &at;
        const CodeRow *row = instruction->row >= 0 ? &trace->code.rows.items[instruction->row] : NULL;
        int64_t start = instruction->time, stop = start + instruction->duration;
        int32_t track = first_track + pack_slice(&packing, &start, stop);
        Event *event = &self->events.items[self->events.count++];
        *event = event_between(self, traced->wave, start, max_i64(start, stop));
        event->track = track;
        event->name = row ? row->text : self->unknown_line;
        event->category = self->categories[CATEGORY_INSTRUCTION];
        event->source = row ? row->source : NULL;
        event->cycles = instruction->duration;
        event->line = instruction->row == UNMATCHED_ROW ? MISSING : instruction->line;
        event->stall = trace->index.has.stalls ? instruction->stall : MISSING;
    }
    return true;
}

static Step produce_instruction_slices(EventScan *self, sqtt_error *err) {
    const TimelinePlan *plan = self->plan;
    if (!self->files.trace) {
        WaveList drawn = {0};
        for (size_t i = 0; i < plan->waves.count; i++) {
            if (plan->tracks[plan->waves.items[i]->number].first_instructions &&
                !vec_push(&drawn, plan->waves.items[i])) {
                vec_free(&drawn);
                return step_out_of_memory(err);
            }
        }
        bool ok = waves_open(&self->files, plan->trace, &drawn, 0, err);
        vec_free(&drawn);
        if (!ok)
            return STEP_FAILED;
    }
    TracedWave traced;
    Step step = waves_next(&self->files, &traced, err);
    return step == STEP_MORE ? offer_events(self, add_instructions(self, &traced), err) : step;
}

/* A scope's payload is shown as a point where the scope begins. */
static bool is_instant(const TimelinePlan *plan, const Marker *marker) {
    return (marker->action == ACTION_POINT || marker->payload) && marker_track(plan, marker->wave);
}

static bool keep_point(KeptPoints *points, Marker marker) {
    const Words *payload = marker.payload;
    points->bytes += sizeof marker + (payload ? sizeof *payload + payload->count * sizeof *payload->items : 0);
    return points->bytes <= MOST_KEPT_BYTES &&
           (!payload || (marker.payload = words_copy(&points->payloads, payload->items, payload->count))) &&
           vec_push(&points->markers, marker);
}

static void keep_points(EventScan *self, Step step) {
    bool ok = step != STEP_FAILED;
    for (size_t i = 0; ok && step == STEP_MORE && i < self->source.count; i++)
        ok = !is_instant(self->plan, &self->source.markers[i]) || keep_point(&self->passed, self->source.markers[i]);
    if (step == STEP_END && !self->plan->points.is_whole) {
        self->plan->points = self->passed;
        self->plan->points.is_whole = true;
        self->passed = (KeptPoints){0};
    }
    if (!ok || step == STEP_END) {
        self->is_keeping_points = false;
        kept_points_free(&self->passed);
    }
}

static Step produce_slices(Scan *scan, sqtt_error *err) {
    EventScan *self = (EventScan *)scan;
    Step step = next_markers(self, self->is_keeping_points ? EVERY_MARKER : SCOPE_MARKERS, err);
    if (self->is_keeping_points)
        keep_points(self, step);
    if (step != STEP_END)
        return step == STEP_MORE ? offer_events(self, add_scopes(self), err) : step;
    const WaveList *waves = &self->plan->waves;
    if (self->next_wave == waves->count)
        return produce_instruction_slices(self, err);
    bool ok = true;
    for (; ok && self->next_wave < waves->count && self->events.count < BATCH_ROWS; self->next_wave++)
        ok = waves->items[self->next_wave]->start == MISSING || add_lifetime(self, waves->items[self->next_wave]);
    return offer_events(self, ok, err);
}

static Step offer_instants(EventScan *self, const Marker *markers, size_t count, sqtt_error *err) {
    bool ok = true;
    self->events.count = 0;
    for (size_t i = 0; ok && i < count; i++) {
        const Marker *marker = &markers[i];
        if (!is_instant(self->plan, marker))
            continue;
        Event event = event_between(self, marker->wave, marker->time, marker->time);
        event.track = marker_track(self->plan, marker->wave);
        event.name = marker->entry->name;
        event.category = self->categories[MARKER_POINT];
        event.source = marker->entry->source;
        event.payload = marker->payload;
        ok = vec_push(&self->events, event);
    }
    return offer_events(self, ok, err);
}

static Step produce_instants(Scan *scan, sqtt_error *err) {
    EventScan *self = (EventScan *)scan;
    if (!self->has_kept_points) {
        Step step = next_markers(self, POINT_MARKERS, err);
        return step == STEP_MORE ? offer_instants(self, self->source.markers, self->source.count, err) : step;
    }
    const KeptPoints *points = &self->plan->points;
    size_t first = self->next_point, count = min_size(points->markers.count - first, BATCH_ROWS);
    self->next_point += count;
    return count ? offer_instants(self, points->markers.items + first, count, err) : STEP_END;
}

#define EVENT_FIELDS \
    FIELD(INTEGER, Event, track), FIELD(INTEGER, Event, group), FIELD(TEXT, Event, name), FIELD(TEXT, Event, category)
#define EVENT_SOURCE(fields, produce) \
    { \
        {sizeof(EventScan), open_events, struct_scan_next, close_events, timeline_plan_release}, \
            LAYOUT(Event, fields), produce \
    }

Table *timeline_slices(TimelinePlan *plan, sqtt_error *err) {
    static const Field fields[] = {
        EVENT_FIELDS,
        FIELD(INTEGER, Event, start),
        FIELD(INTEGER, Event, duration),
        FIELD(INTEGER, Event, depth),
        FIELD(INTEGER, Event, cycles),
        FIELD(BOOLEAN, Event, open),
        FIELD(INTEGER, Event, instance),
        FIELD(INTEGER, Event, line),
        FIELD(INTEGER, Event, stall),
        FIELD(TEXT, Event, source),
    };
    static const StructSource source = EVENT_SOURCE(fields, produce_slices);
    return table_from_source(plan->capture->context, &source, timeline_plan_retain(plan), &plan->capture->state, err);
}

Table *timeline_instants(TimelinePlan *plan, sqtt_error *err) {
    static const Field fields[] = {EVENT_FIELDS, FIELD_AS("time", INTEGER, Event, start), FIELD(WORDS, Event, payload),
                                   FIELD(TEXT, Event, source)};
    static const StructSource source = EVENT_SOURCE(fields, produce_instants);
    return table_from_source(plan->capture->context, &source, timeline_plan_retain(plan), &plan->capture->state, err);
}
