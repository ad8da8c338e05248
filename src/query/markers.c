/* capture:markers() and :scopes() */
#include "analysis/scopes.h"
#include "query/capture_scan.h"

static const char *const ACTION_NAMES[] = {"point", "exit", "enter", "switch"};

typedef struct {
    const Wave *wave;
    const FuncmapEntry *entry;
    const Text *action;
    const Words *payload;
    int64_t time;
} MarkerRow;

typedef struct {
    CaptureScan base;
    MarkerSource source;
    ScopeTracker tracker;
    VEC(MarkerRow) markers;
} MarkerScan;

static Step next_markers(MarkerScan *self, unsigned wanted, sqtt_error *err) {
    const Regions *regions = regions_of(self->base.cursor.capture, self->base.options);
    Scan *scan = (Scan *)self;
    Step step = capture_scan_next_markers(&self->base, &self->source, regions,
                                          wanted | (scan->may_guess ? ASSUME_TIME_ORDER : 0), err);
    scan->guessed_wrong = scan->may_guess && self->source.reader.met_disorder;
    return step;
}

static void close_markers(Scan *scan) {
    MarkerScan *self = (MarkerScan *)scan;
    marker_source_close(&self->source);
    scopes_free(&self->tracker);
    vec_free(&self->markers);
    cursor_close(&self->base.cursor);
}

static Step produce_markers(Scan *scan, sqtt_error *err) {
    MarkerScan *self = (MarkerScan *)scan;
    Step step = next_markers(self, EVERY_MARKER, err);
    if (step != STEP_MORE)
        return step;
    const Text *actions[ACTION_WAVE_END];
    for (size_t i = 0; i < COUNT_OF(ACTION_NAMES); i++)
        if (!(actions[i] = intern_string(scan->table->context, ACTION_NAMES[i])))
            return step_out_of_memory(err);
    self->markers.count = 0;
    for (size_t i = 0; i < self->source.count; i++) {
        Marker marker = self->source.markers[i];
        if (marker.action != ACTION_WAVE_END &&
            !vec_push(&self->markers,
                      (MarkerRow){marker.wave, marker.entry, actions[marker.action], marker.payload, marker.time}))
            return step_out_of_memory(err);
    }
    return struct_scan_offer(scan, self->markers.items, self->markers.count);
}

static const Vocabulary ACTIONS = VOCABULARY(ACTION_NAMES), KINDS = {MARKER_KIND_NAMES, MARKER_KIND_COUNT, "region"};

static Table *query_markers(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, MarkerRow, time),          CATEGORY(MarkerRow, action, ACTIONS),
        FIELD_VIA(TEXT, MarkerRow, entry, name),  CATEGORY_VIA_AS("kind", MarkerRow, entry, kind_name, KINDS),
        FIELD_VIA(INTEGER, MarkerRow, entry, id), FIELD_VIA(TEXT, MarkerRow, entry, source),
        FIELD(WORDS, MarkerRow, payload),         WAVE_FIELDS(MarkerRow),
    };
    static const StructSource source = CAPTURE_SOURCE(MarkerScan, MarkerRow, fields, produce_markers, close_markers);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_MARKERS = {"markers", query_markers, OPTIONS(QueryOptions, REGIONS_OPTION)};

static Step produce_scopes(Scan *scan, sqtt_error *err) {
    MarkerScan *self = (MarkerScan *)scan;
    Step step = next_markers(self, SCOPE_MARKERS, err);
    if (step != STEP_MORE)
        return step;
    self->tracker.whole_wave = self->base.options->whole_wave;
    if (!scopes_follow(&self->tracker, self->source.markers, self->source.count))
        return step_out_of_memory(err);
    return struct_scan_offer(scan, self->tracker.closed.items, self->tracker.closed.count);
}

static Table *query_scopes(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD_VIA(TEXT, Scope, entry, name),
        FIELD(INTEGER, Scope, start),
        FIELD(INTEGER, Scope, stop),
        FIELD(INTEGER, Scope, cycles),
        FIELD(INTEGER, Scope, self),
        FIELD(INTEGER, Scope, depth),
        FIELD(TEXT, Scope, parent),
        FIELD(BOOLEAN, Scope, open),
        FIELD(BOOLEAN, Scope, recursive),
        CATEGORY_VIA_AS("kind", Scope, entry, kind_name, KINDS),
        FIELD_VIA(TEXT, Scope, entry, source),
        WAVE_FIELDS(Scope),
    };
    static const StructSource source = CAPTURE_SOURCE(MarkerScan, Scope, fields, produce_scopes, close_markers);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_SCOPES = {"scopes", query_scopes, OPTIONS(QueryOptions, REGIONS_OPTION, WHOLE_WAVE_OPTION)};
