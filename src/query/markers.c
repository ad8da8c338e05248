/* capture:markers(), :scopes() and :accesses() */
#include "decode/scopes.h"
#include "query/capture_scan.h"

typedef struct {
    const Wave *wave;
    const FuncmapEntry *entry;
    const Text *action;
    const Words *payload;
    int64_t time;
} MarkerRow;

typedef struct {
    const Wave *wave;
    const FuncmapEntry *entry;
    const Text *kind;
    int64_t time, address, base, offset, index;
    int32_t lane, active_lanes;
} AccessRow;

typedef struct {
    CaptureScan base;
    MarkerReader reader;
    ScopeTracker tracker;
    VEC(MarkerRow) markers;
    VEC(AccessRow) accesses;
} MarkerScan;

static Step next_markers(MarkerScan *self, unsigned wanted, sqtt_error *err) {
    Tour *tour = &self->base.tour;
    Step step = self->reader.stream.trace ? markers_next(&self->reader, err) : STEP_END;
    if (step != STEP_END)
        return step;
    markers_close(&self->reader);
    step = tour_next_recording_engine(tour, err);
    return step != STEP_MORE ||
                   markers_open(&self->reader, tour->trace, tour->engine, &self->base.selection, wanted, err)
               ? step
               : STEP_FAILED;
}

static void close_markers(Scan *scan) {
    MarkerScan *self = (MarkerScan *)scan;
    markers_close(&self->reader);
    scopes_free(&self->tracker);
    vec_free(&self->markers);
    vec_free(&self->accesses);
    tour_end(&self->base.tour);
}

static Step produce_markers(Scan *scan, sqtt_error *err) {
    static const char *const names[ACTION_WAVE_END] = {"point", "exit", "enter", "switch"};
    MarkerScan *self = (MarkerScan *)scan;
    Step step = next_markers(self, EVERY_MARKER, err);
    if (step != STEP_MORE)
        return step;
    const Text *actions[ACTION_WAVE_END];
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!(actions[i] = intern_string(scan->table->context, names[i])))
            return step_out_of_memory(err);
    self->markers.count = 0;
    for (size_t i = 0; i < self->reader.markers.count; i++) {
        Marker marker = self->reader.markers.items[i];
        if (marker.action != ACTION_WAVE_END &&
            !vec_push(&self->markers,
                      (MarkerRow){marker.wave, marker.entry, actions[marker.action], marker.payload, marker.time}))
            return step_out_of_memory(err);
    }
    return struct_scan_offer(scan, self->markers.items, self->markers.count);
}

Table *query_markers(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, MarkerRow, time),          FIELD(TEXT, MarkerRow, action),
        FIELD_VIA(TEXT, MarkerRow, entry, name),  FIELD_VIA_AS("kind", TEXT, MarkerRow, entry, kind_name),
        FIELD_VIA(INTEGER, MarkerRow, entry, id), FIELD_VIA(TEXT, MarkerRow, entry, source),
        FIELD(WORDS, MarkerRow, payload),         WAVE_FIELDS(MarkerRow),
    };
    static const StructSource source = CAPTURE_SOURCE(MarkerScan, MarkerRow, fields, produce_markers, close_markers);
    return capture_table(capture, &source, options, err);
}

static Step produce_scopes(Scan *scan, sqtt_error *err) {
    MarkerScan *self = (MarkerScan *)scan;
    Step step = next_markers(self, SCOPE_MARKERS, err);
    if (step != STEP_MORE)
        return step;
    self->tracker.whole_wave = self->base.options.whole_wave;
    if (!scopes_follow(&self->tracker, self->reader.markers.items, self->reader.markers.count))
        return step_out_of_memory(err);
    return struct_scan_offer(scan, self->tracker.closed.items, self->tracker.closed.count);
}

Table *query_scopes(Capture *capture, const QueryOptions *options, sqtt_error *err) {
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
        FIELD_VIA_AS("kind", TEXT, Scope, entry, kind_name),
        FIELD_VIA(TEXT, Scope, entry, source),
        WAVE_FIELDS(Scope),
    };
    static const StructSource source = CAPTURE_SOURCE(MarkerScan, Scope, fields, produce_scopes, close_markers);
    return capture_table(capture, &source, options, err);
}

static int64_t join_words(const uint32_t *low) {
    return (int64_t)((uint64_t)low[1] << 32 | low[0]);
}

/* `words` are those after the execution mask. */
static void read_lane(AccessRow *row, const uint32_t *words) {
    enum { SCALAR_OFFSET = 2, FIRST_LANE = 3, BASE_BITS = 48 };
    BlockLayout layout = row->entry->block;
    size_t lane = (size_t)row->lane;
    if (layout == BLOCK_WIDE || layout == BLOCK_NARROW) {
        row->address = layout == BLOCK_WIDE ? join_words(words + 2 * lane) : words[lane];
        return;
    }
    row->base = (join_words(words) & ((INT64_C(1) << BASE_BITS) - 1)) + words[SCALAR_OFFSET];
    row->offset = words[FIRST_LANE + lane];
    if (layout == BLOCK_BUFFER)
        row->address = row->base + row->offset;
    else
        row->index = words[FIRST_LANE + row->entry->lanes + lane];
}

static bool add_lanes(MarkerScan *self, const Marker *marker, Context *context) {
    const FuncmapEntry *entry = marker->entry;
    uint64_t mask = (uint64_t)join_words(marker->payload->items) & UINT64_MAX >> (64 - entry->lanes);
    AccessRow row = {marker->wave,
                     entry,
                     intern_string(context, entry->symbol->bytes + strlen(ADDRESS_TRACE_PREFIX)),
                     marker->time,
                     MISSING,
                     MISSING,
                     MISSING,
                     MISSING,
                     0,
                     __builtin_popcountll(mask)};
    for (; mask; mask &= mask - 1) {
        row.lane = __builtin_ctzll(mask);
        read_lane(&row, marker->payload->items + 2);
        if (!row.kind || !vec_push(&self->accesses, row))
            return false;
    }
    return true;
}

static Step produce_accesses(Scan *scan, sqtt_error *err) {
    MarkerScan *self = (MarkerScan *)scan;
    Step step = next_markers(self, POINT_MARKERS, err);
    if (step != STEP_MORE)
        return step;
    self->accesses.count = 0;
    for (size_t i = 0; i < self->reader.markers.count; i++) {
        const Marker *marker = &self->reader.markers.items[i];
        if (marker->payload && marker->entry->block && !add_lanes(self, marker, scan->table->context))
            return step_out_of_memory(err);
    }
    return struct_scan_offer(scan, self->accesses.items, self->accesses.count);
}

Table *query_accesses(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, AccessRow, time),
        FIELD_VIA(INTEGER, AccessRow, entry, id),
        FIELD(TEXT, AccessRow, kind),
        FIELD_VIA(TEXT, AccessRow, entry, source),
        FIELD(INTEGER, AccessRow, active_lanes),
        FIELD(INTEGER, AccessRow, lane),
        FIELD(INTEGER, AccessRow, address),
        FIELD(INTEGER, AccessRow, base),
        FIELD(INTEGER, AccessRow, offset),
        FIELD(INTEGER, AccessRow, index),
        WAVE_FIELDS(AccessRow),
    };
    static const StructSource source = CAPTURE_SOURCE(MarkerScan, AccessRow, fields, produce_accesses, close_markers);
    return capture_table(capture, &source, options, err);
}
