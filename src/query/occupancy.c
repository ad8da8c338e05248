/* capture:occupancy() */
#include "analysis/residency.h"
#include "query/capture_scan.h"

typedef struct {
    QueryOptions query;
    ResidencyScope per;
    bool per_dispatch; /* count the waves of each dispatch apart */
} OccupancyOptions;

typedef struct {
    const Text *domain, *kernel;
    int64_t time, waves, duration, wave_cycles, dispatch;
    int32_t se, cu, simd;
} StepRow;

typedef struct {
    CaptureScan base;
    ResidencySteps steps;
    size_t next_step;
    StepRow rows[BATCH_ROWS];
} StepScan;

static Step produce_steps(Scan *scan, sqtt_error *err) {
    StepScan *self = (StepScan *)scan;
    const OccupancyOptions *options = (const OccupancyOptions *)self->base.options;
    ResidencyScope scope = options->per;
    bool per_dispatch = options->per_dispatch;
    if (self->next_step == self->steps.count) {
        /* A condition on `kernel` or `cu` is about the rows, which may add up several. */
        const Selection *own = &self->base.cursor.capture->filter.base;
        self->next_step = self->steps.count = 0;
        self->base.cursor.needs_dispatches = per_dispatch;
        Step step = cursor_next_domain(&self->base.cursor, err);
        if (step == STEP_MORE &&
            !residency_compute(self->base.cursor.trace, own, scope, per_dispatch, &self->steps, err))
            return STEP_FAILED;
        return step;
    }
    size_t count = min_size(BATCH_ROWS, self->steps.count - self->next_step);
    for (size_t i = 0; i < count; i++) {
        ResidencyStep step = self->steps.items[self->next_step++];
        self->rows[i] = (StepRow){.domain = step.wave->domain,
                                  .kernel = scope == PER_KERNEL || per_dispatch ? step.wave->kernel_name : NULL,
                                  .dispatch = per_dispatch && step.wave->dispatch ? step.wave->dispatch : MISSING,
                                  .time = step.time,
                                  .waves = step.waves,
                                  .duration = step.duration,
                                  .wave_cycles = step.waves * step.duration,
                                  .se = scope == PER_KERNEL ? -1 : step.wave->se,
                                  .cu = scope == PER_CU || scope == PER_SIMD ? step.wave->cu : -1,
                                  .simd = scope == PER_SIMD ? step.wave->simd : -1};
    }
    return struct_scan_offer(scan, self->rows, count);
}

static void close_steps(Scan *scan) {
    vec_free(&((StepScan *)scan)->steps);
    cursor_close(&((CaptureScan *)scan)->cursor);
}

static Table *query_occupancy(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, StepRow, time),        FIELD(INTEGER, StepRow, waves), FIELD(INTEGER, StepRow, duration),
        FIELD(INTEGER, StepRow, wave_cycles), FIELD(TEXT, StepRow, domain),   FIELD(INTEGER, StepRow, se),
        FIELD(INTEGER, StepRow, cu),          FIELD(INTEGER, StepRow, simd),  FIELD(TEXT, StepRow, kernel),
        FIELD(INTEGER, StepRow, dispatch),
    };
    static const StructSource source = CAPTURE_SOURCE(StepScan, StepRow, fields, produce_steps, close_steps);
    return capture_table(capture, &source, options, sizeof(OccupancyOptions), err);
}

const Query QUERY_OCCUPANCY = {"occupancy", query_occupancy,
                               OPTIONS(OccupancyOptions, CHOICE_OPTION(OccupancyOptions, per, RESIDENCY_SCOPE_NAMES),
                                       FLAG_OPTION(OccupancyOptions, per_dispatch))};
