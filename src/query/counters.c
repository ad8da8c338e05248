/* capture:counters() */
#include "query/counters.h"

#include "query/capture_scan.h"

bool load_counters(const Trace *trace, const Filter *filter, Counters *counters, sqtt_error *err) {
    if (!counters_load(trace, counters, err))
        return false;
    CounterSamples *samples = &counters->samples;
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++) {
        CounterSample sample = samples->items[kept] = samples->items[i];
        kept += filter_allows_place(filter, "se", integer_cell(sample.se)) &&
                filter_allows_place(filter, "cu", integer_cell(sample.cu));
    }
    samples->count = kept;
    return true;
}

typedef struct {
    const Text *name, *domain;
    int64_t time, value, bin, period;
    int32_t se, cu;
} CounterRow;

typedef struct {
    CaptureScan base;
    Counters counters;
    size_t next_sample;
    CounterRow rows[BATCH_ROWS];
} CounterScan;

static Step produce_counters(Scan *scan, sqtt_error *err) {
    CounterScan *self = (CounterScan *)scan;
    Counters *counters = &self->counters;
    if (self->next_sample == counters->samples.count) {
        counters_free(counters);
        self->next_sample = 0;
        self->base.cursor.needs_no_text = true;
        Step step = cursor_next_domain(&self->base.cursor, err);
        if (step == STEP_MORE && !load_counters(self->base.cursor.trace, &self->base.filter, counters, err))
            return STEP_FAILED;
        if (counters->is_partial)
            scan->gaps |= LACKS_ROWS;
        return step;
    }
    const Trace *trace = self->base.cursor.trace;
    size_t count = 0;
    while (count + COUNTERS_PER_BANK <= BATCH_ROWS && self->next_sample < counters->samples.count) {
        const CounterSample *sample = &counters->samples.items[self->next_sample++];
        int64_t bin = counter_bin(counters, sample);
        for (int i = 0; i < COUNTERS_PER_BANK && counter_name(trace, sample, i); i++)
            self->rows[count++] = (CounterRow){counter_name(trace, sample, i),
                                               trace->domain->name,
                                               sample->time,
                                               sample->values[i],
                                               bin,
                                               counters->period,
                                               sample->se,
                                               sample->cu};
    }
    return struct_scan_offer(scan, self->rows, count);
}

static void close_counters(Scan *scan) {
    counters_free(&((CounterScan *)scan)->counters);
    cursor_close(&((CaptureScan *)scan)->cursor);
}

static Table *query_counters(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(TEXT, CounterRow, name),      FIELD(INTEGER, CounterRow, se),    FIELD(INTEGER, CounterRow, cu),
        FIELD(INTEGER, CounterRow, time),   FIELD(INTEGER, CounterRow, value), FIELD(INTEGER, CounterRow, bin),
        FIELD(INTEGER, CounterRow, period), FIELD(TEXT, CounterRow, domain),
    };
    static const StructSource source =
        CAPTURE_SOURCE(CounterScan, CounterRow, fields, produce_counters, close_counters);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_COUNTERS = {"counters", query_counters, NO_OPTIONS};
