#include "analysis/activity.h"

#include "analysis/matrix_windows.h"
#include "analysis/parts.h"
#include "isa/categories.h"

typedef struct {
    const Trace *trace;
    int64_t bins;
    Activity *activity;
} Request;

/* Measures one SIMD at a time. */
typedef struct {
    const Request *request;
    Activity *activity; /* gets the bins */
    WaveScratch scratch;
    Intervals busy[ANY_CLASS + 1];
    ActivityBin simd; /* with its whole span */
} Measuring;

static bool add_bins(Measuring *measuring, int class_id) {
    ActivityBin bin = measuring->simd;
    int64_t width = (bin.stop - bin.start + measuring->request->bins - 1) / measuring->request->bins;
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
    if (!settle_matrix_windows(matrix, measuring->request->trace->generation))
        return false;
    if (matrix->count)
        measuring->simd.stop = max_i64(measuring->simd.stop, vec_last(matrix)->stop);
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
    const Wave *wave = traced->wave;
    if (traced->is_read && wave->start != MISSING)
        add_work(measuring, CLASS_OTHER, wave->start, wave->stop);
    InstructionWalk walk = traced->instructions;
    for (Instruction at; next_execution(&walk, &at);) {
        Interval time = {issue_time(&at), at.time + at.duration};
        if (at.row >= 0 && walk.rows[at.row].matrix_cycles > 0)
            time = matrix_window(&at, &walk.rows[at.row]);
        InstructionClass class_id = at.row < 0 ? class_of_category(at.category) : walk.rows[at.row].facts.class_id;
        if (!add_work(measuring, class_id, time.start, time.stop))
            return false;
    }
    return true;
}

static bool measure_simd(const void *shared, const WaveList *waves, void *worker, void *part, sqtt_error *err) {
    Measuring *measuring = worker;
    const Wave *first = waves->items[0];
    measuring->request = shared;
    measuring->activity = part;
    measuring->activity->bins.count = 0;
    begin_simd(measuring, first->se, first->cu, first->simd);
    if (!waves_read(measuring->request->trace, waves, &measuring->scratch, take_wave, measuring, err))
        return false;
    return finish_simd(measuring) || fail_memory(err);
}

static bool merge_simd(void *shared, const WaveList *waves, void *part, sqtt_error *err) {
    const Activity *own = part;
    (void)waves;
    for (size_t i = 0; i < own->bins.count; i++)
        if (!vec_push(&((Request *)shared)->activity->bins, own->bins.items[i]))
            return fail_memory(err);
    return true;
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

static void free_measuring(void *worker) {
    Measuring *measuring = worker;
    wave_scratch_free(&measuring->scratch);
    for (int i = 0; i <= ANY_CLASS; i++)
        vec_free(&measuring->busy[i]);
}

static void free_part(void *part) {
    vec_free(&((Activity *)part)->bins);
}

static bool compute(Trace *trace, const WaveList *waves, const void *bins, void *result, sqtt_error *err) {
    static const PartWork work = {sizeof(Measuring), sizeof(Activity), measure_simd,
                                  merge_simd,        free_measuring,   free_part};
    Activity *activity = result;
    Request request = {trace, *(const int64_t *)bins, activity};
    bool ok = waves_store(trace, waves, &activity->base.is_partial, err) &&
              run_parts(trace, waves, part_of_simd, &work, &request, false, err);
    activity->base.bytes = activity->bins.capacity * sizeof(ActivityBin);
    return ok;
}

static bool compute_other(Trace *trace, const WaveList *waves, const void *bins, void *result, sqtt_error *err) {
    (void)waves;
    Activity *activity = result;
    Request request = {trace, *(const int64_t *)bins, activity};
    Measuring measuring = {.request = &request, .activity = activity};
    Tally tally = {0};
    Reading reading = trace_reading(trace, &tally, err);
    bool ok = true;
    for (size_t i = 0; ok && i < trace->index.other_simd_engines.count; i++)
        ok = measure_other_simd(&measuring, trace, trace->index.other_simd_engines.items[i], &reading);
    if (ok)
        domain_report(trace->domain, PASS_OTHER_SIMD, 0, &tally);
    tally_clear(&tally);
    activity->base.bytes = activity->bins.capacity * sizeof(ActivityBin);
    free_measuring(&measuring);
    return ok;
}

static void describe(const void *bins, Buffer *question) {
    buffer_add(question, bins, sizeof(int64_t));
}

static void free_activity(Result *result) {
    free_part(result);
}

const Activity *activity_of(Trace *trace, const WaveList *waves, int64_t bins, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Activity), describe, compute, free_activity};
    return analyse(&analysis, trace, waves, &bins, err);
}

const Activity *other_simd_activity_of(Trace *trace, int64_t bins, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Activity), describe, compute_other, free_activity};
    return analyse(&analysis, trace, &(WaveList){0}, &bins, err);
}
