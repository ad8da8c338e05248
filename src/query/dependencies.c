/* capture:dependencies() and :barriers() */
#include "analysis/dependencies.h"
#include "analysis/compute_units.h"
#include "query/capture_scan.h"

typedef struct {
    CaptureScan base;
    WaveStream waves;
    Dependencies dependencies;
} DependencyScan;

static bool begin_domain(CaptureScan *scan, sqtt_error *err) {
    Dependencies *dependencies = &((DependencyScan *)scan)->dependencies;
    Question question = {scan->cursor.capture, scan->cursor.trace, scan->options, &scan->filter, {0}};
    free((void *)dependencies->wave_sizes);
    dependencies->has_stalls = question.trace->index.has.stalls;
    dependencies->wave_sizes = list_wave_sizes(&question, err);
    return dependencies->wave_sizes != NULL;
}

static Step produce_dependencies(Scan *scan, sqtt_error *err) {
    DependencyScan *self = (DependencyScan *)scan;
    TracedWave traced;
    Step step = capture_scan_next_wave(&self->base, &self->waves, begin_domain, &traced, err);
    if (step != STEP_MORE)
        return step;
    if (!dependencies_follow(&self->dependencies, &traced))
        return step_out_of_memory(err);
    return struct_scan_offer(scan, self->dependencies.found.items, self->dependencies.found.count);
}

static void close_dependencies(Scan *scan) {
    DependencyScan *self = (DependencyScan *)scan;
    waves_close(&self->waves);
    free((void *)self->dependencies.wave_sizes);
    dependencies_free(&self->dependencies);
    cursor_close(&self->base.cursor);
}

static Table *query_dependencies(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        WAVE_ID_FIELD(Dependency),
        FIELD_VIA(INTEGER, Dependency, code, line),
        FIELD(INTEGER, Dependency, time),
        FIELD_VIA_AS("wait_line", INTEGER, Dependency, wait, line),
        FIELD(INTEGER, Dependency, wait_time),
        FIELD(INTEGER, Dependency, issued),
        FIELD(INTEGER, Dependency, cover),
        FIELD(INTEGER, Dependency, latency_bound),
        FIELD(INTEGER, Dependency, waited),
        FIELD(INTEGER, Dependency, index),
        FIELD(INTEGER, Dependency, wait_index),
        FIELD_VIA(TEXT, Dependency, code, text),
        FIELD_VIA(TEXT, Dependency, code, opcode),
        CLASS_FIELD(Dependency),
        WAVE_NAMING_FIELDS(Dependency),
        FIELD(BOOLEAN, Dependency, is_certain),
        FIELD(INTEGER, Dependency, bytes),
        FIELD(INTEGER, Dependency, latency),
        FIELD(INTEGER, Dependency, in_flight),
        FIELD(INTEGER, Dependency, gap),
        FIELD_VIA_AS("gap_line", INTEGER, Dependency, gap_wait, line),
        FIELD_VIA_AS("counted_line", INTEGER, Dependency, counted_wait, line),
        FIELD(INTEGER, Dependency, counted_retired),
    };
    static const StructSource source =
        CAPTURE_SOURCE(DependencyScan, Dependency, fields, produce_dependencies, close_dependencies);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_DEPENDENCIES = {"dependencies", query_dependencies, NO_OPTIONS};

typedef struct {
    const Wave *wave, *last;
    const CodeRow *code;
    int64_t arrived, released, group, cycles;
    bool is_last;
} StayRow;

typedef struct {
    CaptureScan base;
    const ComputeUnits *barriers;
    WaveList waves;
    size_t next_wave;
    VEC(StayRow) rows;
} StayScan;

/* Groups are numbered over all waves, so that no filter changes them. */
static bool find_barriers(StayScan *self, Trace *trace, sqtt_error *err) {
    result_release(self->barriers);
    self->barriers = NULL;
    self->waves.count = self->next_wave = 0;
    if (!selection_list_traced(&EVERY_WAVE, trace, &self->waves, err) ||
        !(self->barriers = compute_units_of(trace, &self->waves, err)))
        return false;
    if (self->barriers->has_barriers && self->barriers->base.is_partial)
        self->base.base.scan.gaps |= LACKS_ROWS;
    self->waves.count = 0;
    return selection_list_traced(&self->base.filter.base, trace, &self->waves, err);
}

static Step produce_stays(Scan *scan, sqtt_error *err) {
    StayScan *self = (StayScan *)scan;
    Cursor *cursor = &self->base.cursor;
    if (self->next_wave == self->waves.count) {
        Step step = cursor_next_domain(cursor, err);
        return step != STEP_MORE || find_barriers(self, cursor->trace, err) ? step : STEP_FAILED;
    }
    self->rows.count = 0;
    for (StayWalk walk = stays_of(self->barriers, self->waves.items[self->next_wave++]); walk.next != walk.end;
         walk.next++) {
        Stay stay = *walk.next;
        StayRow row = {.wave = stay.wave,
                       .last = stay.last,
                       .code = &cursor->trace->code.rows.items[stay.row],
                       .arrived = stay.arrived,
                       .released = stay.released,
                       .group = cursor->trace->domain->first_key + stay.group,
                       .cycles = stay.released - stay.arrived,
                       .is_last = stay.last == stay.wave};
        if (!vec_push(&self->rows, row))
            return step_out_of_memory(err);
    }
    return struct_scan_offer(scan, self->rows.items, self->rows.count);
}

static void close_stays(Scan *scan) {
    StayScan *self = (StayScan *)scan;
    result_release(self->barriers);
    vec_free(&self->waves);
    vec_free(&self->rows);
    cursor_close(&self->base.cursor);
}

static Table *query_barriers(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        WAVE_ID_FIELD(StayRow),           FIELD_VIA(INTEGER, StayRow, code, line),
        FIELD(INTEGER, StayRow, arrived), FIELD(INTEGER, StayRow, released),
        FIELD(INTEGER, StayRow, group),   FIELD(BOOLEAN, StayRow, is_last),
        FIELD(INTEGER, StayRow, cycles),  FIELD_VIA_AS("last_wave_id", INTEGER, StayRow, last, key),
        WAVE_NAMING_FIELDS(StayRow),
    };
    static const StructSource source = CAPTURE_SOURCE(StayScan, StayRow, fields, produce_stays, close_stays);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_BARRIERS = {"barriers", query_barriers, NO_OPTIONS};
