#include "analysis/activity.h"

#include "base/intervals.h"
#include "trace/opcodes.h"

typedef struct {
    int64_t bins;
    MatrixModel model;
} Request;

typedef struct {
    int64_t nominal; /* a matrix instruction's cycles, if it is positive */
    InstructionClass class_id;
} RowWork;

typedef struct {
    Activity *activity;
    int64_t bins;
    RowWork *rows;
    Intervals busy[ANY_CLASS + 1];
    ActivityBin simd; /* the one in hand, with its whole span */
    const Wave *last;
    bool matrix_queues;
} Measuring;

static bool add_bins(Measuring *measuring, int class_id) {
    ActivityBin bin = measuring->simd;
    int64_t width = (bin.stop - bin.start + measuring->bins - 1) / measuring->bins;
    Coverage cursor = coverage_from(&measuring->busy[class_id], bin.start);
    for (bin.class_id = class_id; bin.start < measuring->simd.stop; bin.start = bin.stop) {
        bin.stop = min_i64(bin.start + width, measuring->simd.stop);
        bin.busy = coverage_between(&cursor, bin.start, bin.stop);
        if (!vec_push(&measuring->activity->bins, bin))
            return false;
    }
    return true;
}

static void begin_simd(Measuring *measuring, int se, int cu, int simd) {
    measuring->simd = (ActivityBin){.start = MAX_CYCLE, .se = se, .cu = cu, .simd = simd};
}

static bool finish_simd(Measuring *measuring) {
    Intervals *matrix = &measuring->busy[CLASS_MATRIX];
    if (measuring->matrix_queues && matrix->count) {
        if (!intervals_queue(matrix))
            return false;
        measuring->simd.stop = max_i64(measuring->simd.stop, vec_last(matrix)->stop);
    }
    for (int class_id = 0; class_id <= ANY_CLASS; class_id++) {
        Intervals *busy = &measuring->busy[class_id];
        bool is_known = measuring->simd.simd != OTHER_SIMD || (class_id >= CLASS_VMEM && class_id <= CLASS_LDS);
        if (class_id != ANY_CLASS && !(intervals_unite(busy) && intervals_absorb(&measuring->busy[ANY_CLASS], busy)))
            return false;
        if (is_known && !add_bins(measuring, class_id))
            return false;
        busy->count = 0;
    }
    return true;
}

static inline bool add_work(Measuring *measuring, InstructionClass class_id, int64_t start, int64_t stop) {
    stop = min_i64(stop, MAX_CYCLE);
    measuring->simd.start = min_i64(measuring->simd.start, start);
    measuring->simd.stop = max_i64(measuring->simd.stop, stop);
    return (int)class_id >= ANY_CLASS || intervals_add(&measuring->busy[class_id], start, stop);
}

static bool take_wave(void *data, const TracedWave *traced) {
    Measuring *measuring = data;
    const Wave *wave = traced->wave, *last = measuring->last;
    measuring->last = wave;
    if (!last || !share_a_simd(last, wave)) {
        if (last && !finish_simd(measuring))
            return false;
        begin_simd(measuring, wave->se, wave->cu, wave->simd);
    }
    if (traced->is_read && wave->start != MISSING)
        add_work(measuring, CLASS_OTHER, wave->start, wave->stop);
    InstructionWalk walk = traced->instructions;
    for (Instruction at; next_execution(&walk, &at);) {
        RowWork work = at.row < 0 ? (RowWork){MISSING, class_of_category(at.category)} : measuring->rows[at.row];
        int64_t issue = at.time + min_i64(at.stall, at.duration);
        if (!add_work(measuring, work.class_id, issue,
                      work.nominal <= 0 ? at.time + at.duration : issue + work.nominal))
            return false;
    }
    return true;
}

static bool measure_waves(Measuring *measuring, Trace *trace, const WaveList *waves, MatrixModel model,
                          sqtt_error *err) {
    const Code *code = &trace->code;
    if (!(measuring->rows = new_array(RowWork, code->rows.count)))
        return fail_memory(err);
    for (size_t i = 0; i < code->rows.count; i++) {
        const CodeRow *row = &code->rows.items[i];
        measuring->rows[i] = (RowWork){matrix_cycles(row, model), row->class_id};
    }
    if (!waves_visit(trace, waves, 0, take_wave, measuring, &measuring->activity->base.is_partial, err))
        return false;
    return !measuring->last || finish_simd(measuring) || fail_memory(err);
}

/* Its span is widened to that of the engine's traced waves. */
static bool add_other_simd(Measuring *measuring, const Trace *trace, int se, int64_t cu,
                           const NeighbourIssues *issues) {
    begin_simd(measuring, se, (int)cu, OTHER_SIMD);
    for (const NeighbourIssue *issue = issues->items; issue < issues->items + issues->count; issue++)
        if (!add_work(measuring, class_of_category(issue->category), issue->time, issue->time + issue->duration))
            return false;
    for (size_t i = 0; i < trace->index.waves.count; i++) {
        const ListedWave *wave = &trace->index.waves.items[i];
        if (wave->se == se && wave->begin != MISSING)
            add_work(measuring, CLASS_OTHER, wave->begin, wave->end);
    }
    return finish_simd(measuring);
}

static bool measure_other_simd(Measuring *measuring, const Trace *trace, int se, const Reading *reading) {
    NeighbourIssues issues = {0};
    int64_t cu = UNKNOWN_CU;
    bool ok = trace->source->functions->read_other_simd(trace->source, se, &issues, &cu,
                                                        &measuring->activity->base.is_partial, reading);
    if (ok && issues.count && !add_other_simd(measuring, trace, se, cu, &issues))
        ok = fail_memory(reading->err);
    vec_free(&issues);
    return ok;
}

static void finish(Measuring *measuring) {
    measuring->activity->base.bytes = measuring->activity->bins.capacity * sizeof(ActivityBin);
    for (int i = 0; i <= ANY_CLASS; i++)
        vec_free(&measuring->busy[i]);
    free(measuring->rows);
}

static bool compute(Trace *trace, const WaveList *waves, const void *asked, void *result, sqtt_error *err) {
    const Request *request = asked;
    Measuring measuring = {.activity = result, .bins = request->bins, .matrix_queues = trace_is_rdna(trace)};
    bool ok = measure_waves(&measuring, trace, waves, request->model, err);
    finish(&measuring);
    return ok;
}

static bool compute_other(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    (void)waves;
    Measuring measuring = {.activity = result, .bins = ((const Request *)request)->bins};
    Tally tally = {0};
    Reading reading = trace_reading(trace, &tally, err);
    bool ok = true;
    for (size_t i = 0; ok && i < trace->index.other_simd_engines.count; i++)
        ok = measure_other_simd(&measuring, trace, trace->index.other_simd_engines.items[i], &reading);
    if (ok)
        domain_report(trace->domain, PASS_OTHER_SIMD, 0, &tally);
    tally_clear(&tally);
    finish(&measuring);
    return ok;
}

static void describe(const void *asked, Buffer *question) {
    const Request *request = asked;
    buffer_add(question, &request->bins, sizeof request->bins);
    describe_matrix_model(request->model, question);
}

static void free_activity(Result *result) {
    vec_free(&((Activity *)result)->bins);
}

const Activity *activity_of(Trace *trace, const WaveList *waves, int64_t bins, MatrixModel model, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Activity), describe, compute, free_activity};
    return analyse(&analysis, trace, waves, &(Request){bins, model}, err);
}

const Activity *other_simd_activity_of(Trace *trace, int64_t bins, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Activity), describe, compute_other, free_activity};
    return analyse(&analysis, trace, &(WaveList){0}, &(Request){.bins = bins}, err);
}
