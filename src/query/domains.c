/* capture:domains(): what each trace folder holds. */
#include "analysis/clock.h"
#include "analysis/records.h"
#include "query/capture_scan.h"
#include "source/dispatches.h"
#include "trace/kernels.h"

typedef struct {
    const Text *domain, *path, *layout, *architecture, *counters, *architectures, *prediction;
    int64_t engines, launched, traced, absent, records, code_rows, source_rows, unknown_matrix_rows, code_objects,
        marker_names, generation;
    int64_t raw_files, undetailed;
    bool has_wgps, traces_one_simd;
    Cell clock_ghz;
    bool thread_trace, pc_sampling, records_partial, only_totals;
} DomainRow;

typedef struct {
    CaptureScan base;
    DomainRow row;
} DomainScan;

static bool list_counters(const Trace *trace, const Text **list) {
    Buffer names = {0};
    for (size_t i = 0; i < trace->index.counter_names.count; i++)
        buffer_format(&names, i ? " %s" : "%s", trace->index.counter_names.items[i]->bytes);
    bool ok = !trace->index.counter_names.count || (*list = intern_buffer(trace_context(trace), &names));
    buffer_free(&names);
    return ok;
}

static bool list_architectures(const Trace *trace, const Text **list) {
    Buffer names = {0};
    for (int i = 0; i < ARCHITECTURE_COUNT; i++)
        if (architectures_of(trace->targets) >> i & 1)
            buffer_format(&names, names.length ? " %s" : "%s", ARCHITECTURE_NAMES[i]);
    bool ok = !trace->targets || (*list = intern_buffer(trace_context(trace), &names));
    buffer_free(&names);
    return ok;
}

static void count_code(const Trace *trace, DomainRow *row) {
    row->code_rows = row->source_rows = row->unknown_matrix_rows = trace->code.present ? 0 : MISSING;
    for (size_t i = 0; i < trace->code.rows.count; i++) {
        row->code_rows++;
        row->source_rows += trace->code.rows.items[i].source != NULL;
        row->unknown_matrix_rows += trace->code.rows.items[i].matrix_cycles < 0;
    }
    row->code_objects = (int64_t)trace->index.objects->count;
    for (size_t i = 0; i < trace->index.objects->count; i++)
        row->marker_names += (int64_t)trace->index.objects->maps[i].entries.count;
    for (size_t i = 0; i < trace->code.funcmaps.count; i++)
        if (!funcmap_is_shadowed(trace, &trace->code.funcmaps.items[i]))
            row->marker_names += (int64_t)trace->code.funcmaps.items[i].entries.count;
}

static bool count_engine(Trace *trace, Engine *engine, const Filter *filter, bool with_records, DomainRow *row,
                         sqtt_error *err) {
    if (with_records && !engine_survey(trace, engine, err))
        return false;
    row->engines++;
    row->records_partial |= engine->lacks_records;
    bool is_whole = true;
    int64_t records = 0;
    for (const Slot *slot = engine->slots.items; slot && slot < engine->slots.items + engine->slots.count; slot++) {
        for (const Wave *wave = slot->waves; wave < slot->waves + slot->count; wave++) {
            bool is_kept = filter_keeps_wave(filter, wave);
            is_whole &= is_kept;
            row->launched += is_kept && wave->is_launched;
            row->traced += is_kept && wave->is_traced;
            row->absent += is_kept && wave_is_absent(wave);
            records += is_kept ? wave->records : 0;
        }
    }
    if (engine->is_surveyed)
        row->records = add_known(row->records, is_whole ? engine->records : records);
    return true;
}

/* Only raw files say where instructions were to be traced. It matters only where none were. */
static bool count_undetailed(Inputs *inputs, Trace *trace, DomainRow *row, sqtt_error *err) {
    if (trace->index.waves.count || !row->raw_files)
        return true;
    if (!inputs_find_dispatches(inputs, trace, err))
        return false;
    row->undetailed = trace->undetailed_waves;
    return true;
}

/* For the name alone, no trace need be loaded. */
static Step produce_name(DomainScan *self) {
    Cursor *cursor = &self->base.cursor;
    if (cursor->next_domain == cursor->capture->domains.count)
        return STEP_END;
    self->row = (DomainRow){.domain = cursor->capture->domains.items[cursor->next_domain++]->name};
    return struct_scan_offer((Scan *)self, &self->row, 1);
}

static Step produce_domain(Scan *scan, sqtt_error *err) {
    DomainScan *self = (DomainScan *)scan;
    if (scan->wanted <= column_bit(0))
        return produce_name(self);
    self->base.cursor.needs_no_text = true;
    Step step = self->base.cursor.capture->domains.count ? cursor_next_domain(&self->base.cursor, err) : STEP_END;
    if (step != STEP_MORE)
        return step;
    Trace *trace = self->base.cursor.trace;
    Clock clock = clock_of(trace, 0, false);
    DomainRow *row = &self->row;
    *row = (DomainRow){.domain = trace->domain->name,
                       .path = trace->domain->path,
                       .architecture = trace->architecture,
                       .has_wgps = trace->generation->has_wgps,
                       .traces_one_simd = trace->generation->traces_one_simd,
                       .generation = trace->index.generation,
                       .records = MISSING,
                       .undetailed = MISSING,
                       .clock_ghz =
                           clock.kind == CLOCK_CYCLES ? MISSING_CELL : real_cell((double)(1 / clock.ns_per_cycle)),
                       .thread_trace = trace->index.has.thread_trace,
                       .pc_sampling = trace->index.has.pc_samples,
                       .raw_files = (int64_t)folder_of(self->base.cursor.capture->inputs, trace->domain)->raw_count,
                       .only_totals = trace->index.has.only_totals,
                       .prediction = trace->index.prediction,
                       .layout = trace->index.layout};
    for (Engine *engine = trace->engines.items; engine && engine < trace->engines.items + trace->engines.count;
         engine++)
        if (filter_allows_place(&self->base.filter, "se", integer_cell(engine->se)) &&
            !count_engine(trace, engine, &self->base.filter,
                          struct_scan_wants(scan, "records") || struct_scan_wants(scan, "records_partial"), row, err))
            return STEP_FAILED;
    if (!trace->has_launches)
        row->launched = MISSING;
    if (row->only_totals)
        row->engines = MISSING;
    if (struct_scan_wants(scan, "undetailed") && !count_undetailed(self->base.cursor.capture->inputs, trace, row, err))
        return STEP_FAILED;
    count_code(trace, row);
    if (!list_counters(trace, &row->counters) || !list_architectures(trace, &row->architectures))
        return step_out_of_memory(err);
    return struct_scan_offer(scan, row, 1);
}

static void close_domains(Scan *scan) {
    cursor_close(&((CaptureScan *)scan)->cursor);
}

static Table *query_domains(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(TEXT, DomainRow, domain),
        FIELD(INTEGER, DomainRow, launched),
        FIELD(INTEGER, DomainRow, traced),
        FIELD(INTEGER, DomainRow, records),
        FIELD(INTEGER, DomainRow, absent),
        FIELD(INTEGER, DomainRow, engines),
        FIELD(TEXT, DomainRow, layout),
        FIELD(TEXT, DomainRow, architecture),
        FIELD(REAL, DomainRow, clock_ghz),
        FIELD(INTEGER, DomainRow, code_rows),
        FIELD(INTEGER, DomainRow, source_rows),
        FIELD(INTEGER, DomainRow, code_objects),
        FIELD(INTEGER, DomainRow, marker_names),
        FIELD(TEXT, DomainRow, counters),
        FIELD(BOOLEAN, DomainRow, thread_trace),
        FIELD(BOOLEAN, DomainRow, pc_sampling),
        FIELD(BOOLEAN, DomainRow, records_partial),
        FIELD(TEXT, DomainRow, path),
        FIELD(TEXT, DomainRow, architectures),
        FIELD(INTEGER, DomainRow, generation),
        FIELD(INTEGER, DomainRow, raw_files),
        FIELD(BOOLEAN, DomainRow, only_totals),
        FIELD(INTEGER, DomainRow, undetailed),
        FIELD(BOOLEAN, DomainRow, has_wgps),
        FIELD(BOOLEAN, DomainRow, traces_one_simd),
        FIELD(TEXT, DomainRow, prediction),
        FIELD(INTEGER, DomainRow, unknown_matrix_rows),
    };
    static const StructSource source = CAPTURE_SOURCE(DomainScan, DomainRow, fields, produce_domain, close_domains);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_DOMAINS = {"domains", query_domains, NO_OPTIONS};
