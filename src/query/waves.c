/* capture:waves() */
#include "analysis/costs.h"
#include "analysis/records.h"
#include "query/capture_scan.h"
#include "trace/wave_stream.h"

typedef struct {
    const Wave *wave;
    const Kernel *kernel;
    int64_t duration, records, dispatch;
    Cost cost;
    int32_t shader_array, wgp;
    bool traced;
} WaveRow;

typedef struct {
    CaptureScan base;
    WaveList waves;
    size_t next_wave;
    WaveStream files; /* gives the traced ones among `waves`, in the same order */
    WaveRow rows[BATCH_ROWS];
} WaveScan;

static bool begin_domain(WaveScan *self, sqtt_error *err) {
    const Scan *scan = (Scan *)self;
    Trace *trace = self->base.cursor.trace;
    const Selection *selection = &self->base.filter.base;
    for (size_t i = 0; i < trace->engines.count; i++) {
        Engine *engine = &trace->engines.items[i];
        if (!selection->takes_engine(selection, engine->se))
            continue;
        if (!engine_survey(trace, engine, err) || !selection_list_waves(selection, trace, engine, &self->waves, err))
            return false;
        if (engine->lacks_records)
            self->base.base.scan.gaps |= LACKS_TERMS;
    }
    if (trace->index.is_incomplete)
        self->base.base.scan.gaps |= LACKS_ROWS;
    bool wants_costs = struct_scan_wants(scan, "instructions") || struct_scan_wants(scan, "latency") ||
                       struct_scan_wants(scan, "stall") || struct_scan_wants(scan, "idle");
    return !wants_costs || waves_open_selected(&self->files, trace, selection, err);
}

static bool fill_row(WaveScan *self, const Wave *wave, WaveRow *row, sqtt_error *err) {
    const Trace *trace = self->base.cursor.trace;
    const Engine *engine = trace_find_engine(trace, wave->se);
    bool is_in_wgp = trace->generation->has_wgps && wave->cu != UNKNOWN_CU;
    *row = (WaveRow){.wave = wave,
                     .shader_array = is_in_wgp ? wave->cu / WGPS_PER_ARRAY : -1,
                     .wgp = is_in_wgp ? wave->cu % WGPS_PER_ARRAY : -1,
                     .kernel = wave->kernel,
                     .duration = wave->start == MISSING || wave->stop == MISSING ? MISSING : wave->stop - wave->start,
                     .records = engine->is_surveyed || (trace->has_records && !engine->lacks_records) ? wave->records
                                                                                                      : MISSING,
                     .dispatch = wave->dispatch ? wave->dispatch : MISSING,
                     .cost = MISSING_COST,
                     .traced = wave->is_traced};
    if (!row->traced || !self->files.trace)
        return true;
    TracedWave file;
    if (waves_next(&self->files, &file, err) != STEP_MORE)
        return false;
    if (file.is_read)
        row->cost = file.facts.total;
    if (!trace->index.has.stalls)
        row->cost.stall = MISSING;
    return true;
}

static Step produce_waves(Scan *scan, sqtt_error *err) {
    WaveScan *self = (WaveScan *)scan;
    if (self->next_wave == self->waves.count) {
        waves_close(&self->files);
        self->next_wave = self->waves.count = 0;
        self->base.cursor.needs_no_text = true;
        self->base.cursor.needs_dispatches = struct_scan_wants(scan, "dispatch");
        Step step = cursor_next_domain(&self->base.cursor, err);
        return step != STEP_MORE || begin_domain(self, err) ? step : STEP_FAILED;
    }
    size_t count = min_size(BATCH_ROWS, self->waves.count - self->next_wave);
    for (size_t i = 0; i < count; i++)
        if (!fill_row(self, self->waves.items[self->next_wave++], &self->rows[i], err))
            return STEP_FAILED;
    return struct_scan_offer(scan, self->rows, count);
}

static void close_waves(Scan *scan) {
    WaveScan *self = (WaveScan *)scan;
    waves_close(&self->files);
    vec_free(&self->waves);
    cursor_close(&self->base.cursor);
}

static Table *query_waves(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        WAVE_DOMAIN_FIELD(WaveRow),
        WAVE_PLACE_FIELDS(WaveRow),
        WAVE_INSTANCE_FIELDS(WaveRow),
        FIELD_VIA(INTEGER, WaveRow, wave, start),
        FIELD_VIA(INTEGER, WaveRow, wave, stop),
        FIELD_AS("instructions", INTEGER, WaveRow, cost.hits),
        FIELD_AS("latency", INTEGER, WaveRow, cost.latency),
        FIELD_AS("stall", INTEGER, WaveRow, cost.stall),
        FIELD_AS("idle", INTEGER, WaveRow, cost.idle),
        FIELD(INTEGER, WaveRow, duration),
        TOTAL(WaveRow, records),
        FIELD(BOOLEAN, WaveRow, traced),
        FIELD_VIA(INTEGER, WaveRow, kernel, code_object),
        WAVE_LABEL_FIELD(WaveRow),
        FIELD_VIA_AS("launched", BOOLEAN, WaveRow, wave, is_launched),
        FIELD(INTEGER, WaveRow, shader_array),
        FIELD(INTEGER, WaveRow, wgp),
        WAVE_ID_FIELD(WaveRow),
        FIELD(INTEGER, WaveRow, dispatch),
    };
    static const StructSource source = CAPTURE_SOURCE(WaveScan, WaveRow, fields, produce_waves, close_waves);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_WAVES = {"waves", query_waves, NO_OPTIONS};
