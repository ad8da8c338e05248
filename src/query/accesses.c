/* capture:accesses() and :access_patterns() */
#include "analysis/addresses.h"
#include "query/capture_scan.h"

/* A row for one lane has `parts`, and a row for a whole access has `pattern`. */
typedef struct {
    const Wave *wave;
    const Kernel *kernel;
    const FuncmapEntry *entry;
    const Text *kind;
    int64_t time;
    LaneAddress parts;
    AccessPattern pattern;
    int32_t lane, active_lanes;
} AccessRow;

#define ACCESS_FIELDS \
    FIELD(INTEGER, AccessRow, time), FIELD_VIA(INTEGER, AccessRow, entry, id), FIELD(TEXT, AccessRow, kind), \
        FIELD_VIA(TEXT, AccessRow, entry, source), FIELD(INTEGER, AccessRow, active_lanes)

typedef struct {
    CaptureScan base;
    MarkerSource source;
    VEC(AccessRow) rows;
} AccessScan;

typedef bool AccessAdder(AccessScan *self, AccessRow row, const Words *payload);

static Step produce(AccessScan *self, AccessAdder *add, sqtt_error *err) {
    Step step = capture_scan_next_markers(&self->base, &self->source, &(Regions){0}, POINT_MARKERS, err);
    if (step != STEP_MORE)
        return step;
    self->rows.count = 0;
    for (size_t i = 0; i < self->source.count; i++) {
        const Marker *marker = &self->source.markers[i];
        if (!marker->payload || !marker->entry->block)
            continue;
        const char *kind = marker->entry->symbol->bytes + strlen(ADDRESS_TRACE_PREFIX);
        AccessRow row = {.wave = marker->wave,
                         .kernel = marker->wave->kernel,
                         .entry = marker->entry,
                         .kind = intern_string(self->base.cursor.capture->context, kind),
                         .time = marker->time,
                         .active_lanes = __builtin_popcountll(block_active_lanes(marker->entry, marker->payload))};
        if (!row.kind || !add(self, row, marker->payload))
            return step_out_of_memory(err);
    }
    return struct_scan_offer((Scan *)self, self->rows.items, self->rows.count);
}

static void close_accesses(Scan *scan) {
    AccessScan *self = (AccessScan *)scan;
    marker_source_close(&self->source);
    vec_free(&self->rows);
    cursor_close(&self->base.cursor);
}

static bool add_lanes(AccessScan *self, AccessRow row, const Words *payload) {
    for (uint64_t mask = block_active_lanes(row.entry, payload); mask; mask &= mask - 1) {
        row.parts = block_lane(row.entry, payload, row.lane = __builtin_ctzll(mask));
        if (!vec_push(&self->rows, row))
            return false;
    }
    return true;
}

static Step produce_lanes(Scan *scan, sqtt_error *err) {
    return produce((AccessScan *)scan, add_lanes, err);
}

static Table *query_accesses(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        ACCESS_FIELDS,
        FIELD(INTEGER, AccessRow, lane),
        FIELD_AS("address", INTEGER, AccessRow, parts.address),
        FIELD_AS("base", INTEGER, AccessRow, parts.base),
        FIELD_AS("offset", INTEGER, AccessRow, parts.offset),
        FIELD_AS("index", INTEGER, AccessRow, parts.index),
        WAVE_FIELDS(AccessRow),
    };
    static const StructSource source = CAPTURE_SOURCE(AccessScan, AccessRow, fields, produce_lanes, close_accesses);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_ACCESSES = {"accesses", query_accesses, NO_OPTIONS};

/* 0 unless all that the GPU may be have the same. */
static int64_t banks_of(Targets possible) {
    int banks = possible ? TARGETS[__builtin_ctzll(possible)].lds_banks : 0;
    FOR_TARGETS (target, possible)
        banks = target->lds_banks == banks ? banks : 0;
    return banks;
}

typedef struct {
    QueryOptions query;
    int64_t access_bytes, cache_line, banks;
} PatternOptions;

static bool add_pattern(AccessScan *self, AccessRow row, const Words *payload) {
    const PatternOptions *given = (const PatternOptions *)self->base.options;
    MemoryModel model = {given->access_bytes, given->cache_line, given->banks};
    if (model.banks == MISSING)
        model.banks = banks_of(self->base.cursor.trace->targets);
    row.pattern = block_pattern(row.entry, payload, model);
    return vec_push(&self->rows, row);
}

static Step produce_patterns(Scan *scan, sqtt_error *err) {
    return produce((AccessScan *)scan, add_pattern, err);
}

static Table *query_access_patterns(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        ACCESS_FIELDS,
        FIELD_AS("stride", INTEGER, AccessRow, pattern.stride),
        FIELD_AS("lines", INTEGER, AccessRow, pattern.lines),
        FIELD_AS("needed", INTEGER, AccessRow, pattern.needed),
        FIELD_AS("bank_ways", INTEGER, AccessRow, pattern.bank_ways),
        FIELD_VIA(INTEGER, AccessRow, kernel, code_object),
        WAVE_FIELDS(AccessRow),
    };
    static const StructSource source = CAPTURE_SOURCE(AccessScan, AccessRow, fields, produce_patterns, close_accesses);
    return capture_table(capture, &source, options, sizeof(PatternOptions), err);
}

const Query QUERY_ACCESS_PATTERNS = {"access_patterns", query_access_patterns,
                                     OPTIONS(PatternOptions, INTEGER_OPTION(PatternOptions, access_bytes, 1, 64),
                                             INTEGER_OPTION(PatternOptions, cache_line, 1, 65536),
                                             INTEGER_OPTION(PatternOptions, banks, 1, 1024))};
