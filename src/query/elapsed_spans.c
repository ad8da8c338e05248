/* capture:elapsed_spans() */
#include "analysis/sweep.h"
#include "query/capture_scan.h"

enum { ROWS_AT_ONCE = 1024 };

typedef struct {
    QueryOptions query;
    int64_t step; /* cut spans at its multiples */
} SpanOptions;

typedef struct {
    const Wave *wave, *late;
    const CodeRow *code;
    const Text *cause;
    int64_t start, stop, cycles, bin;
} SpanRow;

typedef struct {
    CaptureScan base;
    Sweep sweep;
    size_t next_span;
    const Text *causes[CAUSE_COUNT];
    VEC(SpanRow) rows;
} SpanScan;

static void end_domain(SpanScan *self) {
    if (self->sweep.found.base.is_partial)
        self->base.base.scan.gaps |= LACKS_ROWS;
    sweep_close(&self->sweep);
}

static bool begin_domain(SpanScan *self, Trace *trace, sqtt_error *err) {
    if (!intern_all(trace_context(trace), CAUSE_NAMES, CAUSE_COUNT, self->causes))
        return fail_memory(err);
    WaveList waves = {0};
    bool ok = selection_list_traced(&self->base.filter.base, trace, &waves, err);
    if (ok && trace->index.has.stalls)
        ok = sweep_open(&self->sweep, trace, &waves, err);
    else
        self->sweep.found.base.is_partial = waves.count > 0;
    vec_free(&waves);
    return ok;
}

static Step find_spans(SpanScan *self, sqtt_error *err) {
    self->next_span = 0;
    Step step = sweep_next(&self->sweep, err);
    if (step != STEP_END)
        return step;
    end_domain(self);
    step = cursor_next_domain(&self->base.cursor, err);
    return step != STEP_MORE || begin_domain(self, self->base.cursor.trace, err) ? step : STEP_FAILED;
}

/* Takes as much off the next span as lies in one bin. */
static SpanRow take_row(SpanScan *self) {
    const Code *code = &self->base.cursor.trace->code;
    ChargedTime *span = &self->sweep.charging.times.items[self->next_span];
    int64_t step = ((const SpanOptions *)self->base.options)->step;
    int64_t start = span->start, stop = span->stop, bin = MISSING;
    if (step != MISSING) {
        bin = start - start % step;
        stop = min_i64(stop, bin + step);
    }
    span->start = stop;
    self->next_span += stop == span->stop;
    return (SpanRow){.wave = span->wave,
                     .late = span->late,
                     .code = charged_row(span->key, code),
                     .cause = self->causes[charged_cause(span->key, code)],
                     .start = start,
                     .stop = stop,
                     .cycles = stop - start,
                     .bin = bin};
}

static Step produce_spans(Scan *scan, sqtt_error *err) {
    SpanScan *self = (SpanScan *)scan;
    Step step = self->next_span == self->sweep.charging.times.count ? find_spans(self, err) : STEP_MORE;
    if (step != STEP_MORE)
        return step;
    if (!vec_reserve(&self->rows, ROWS_AT_ONCE))
        return step_out_of_memory(err);
    size_t count = 0;
    while (count < ROWS_AT_ONCE && self->next_span < self->sweep.charging.times.count)
        self->rows.items[count++] = take_row(self);
    return struct_scan_offer(scan, self->rows.items, count);
}

static void close_spans(Scan *scan) {
    SpanScan *self = (SpanScan *)scan;
    end_domain(self);
    vec_free(&self->rows);
    cursor_close(&self->base.cursor);
}

static Table *query_elapsed_spans(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, SpanRow, start),
        FIELD(INTEGER, SpanRow, stop),
        FIELD(INTEGER, SpanRow, cycles),
        FIELD_VIA(INTEGER, SpanRow, code, line),
        CATEGORY(SpanRow, cause, CAUSES),
        FIELD_VIA_AS("late_wave_id", INTEGER, SpanRow, late, key),
        FIELD(INTEGER, SpanRow, bin),
        FIELD_VIA(TEXT, SpanRow, code, text),
        WAVE_FIELDS(SpanRow),
    };
    static const StructSource source = CAPTURE_SOURCE(SpanScan, SpanRow, fields, produce_spans, close_spans);
    return capture_table(capture, &source, options, sizeof(SpanOptions), err);
}

const Query QUERY_ELAPSED_SPANS = {"elapsed_spans", query_elapsed_spans,
                                   OPTIONS(SpanOptions, INTEGER_OPTION(SpanOptions, step, 1, MAX_CYCLE))};
