#include "analysis/matrix.h"

#include "analysis/matrix_windows.h"
#include "analysis/parts.h"
#include "analysis/wait_counters.h"

typedef struct {
    const Flow *flow;
    int32_t main_loop;
    const Trace *trace;
    bool *is_in_main_loop; /* by site */
    MatrixUse *use;
} Request;

/* Measures one SIMD at a time. */
typedef struct {
    const Request *request;
    WaveScratch scratch;
    WaitTracker waits;
    MatrixUnit row;
    Intervals *held;
    Intervals busy, in_loop, starvers[STARVERS];
} Meter;

typedef struct {
    MatrixUnit row;
    Intervals held;
} MeasuredSimd;

/* The starvers are groups of causes. A wait that retires nothing goes by the counters that it names. */
static inline Starver starver_of(const WaitTracker *waits, const Facts *facts) {
    if (facts->class_id == CLASS_VALU)
        return STARVED_BY_VALU;
    if (facts->unit < UNIT_VECTOR)
        return STARVED_BY_MEMORY_ISSUE;
    if (waits->has_awaited && waits->rows[waits->awaited.row].facts.unit < UNIT_VECTOR)
        return waits->rows[waits->awaited.row].facts.unit == UNIT_LDS ? STARVED_BY_LDS_WAIT : STARVED_BY_MEMORY_WAIT;
    if (facts->counters.waits_on & ~(1 << COUNTER_DS | 1 << COUNTER_EXPORT))
        return STARVED_BY_MEMORY_WAIT;
    if (facts->counters.waits_on & 1 << COUNTER_DS)
        return STARVED_BY_LDS_WAIT;
    return facts->class_id == CLASS_BARRIER ? STARVED_BY_BARRIER : STARVERS;
}

static inline bool add_work(Meter *meter, const Instruction *instruction, const CodeRow *row) {
    if (row->matrix_cycles) {
        Interval window = matrix_window(instruction, row);
        meter->row.instructions++;
        meter->row.unknown += row->matrix_cycles < 0;
        return intervals_add(&meter->busy, window.start, window.stop);
    }
    wait_tracker_step(&meter->waits, instruction->row);
    Starver starver = starver_of(&meter->waits, &row->facts);
    return starver == STARVERS ||
           intervals_add(&meter->starvers[starver], instruction->time, instruction->time + instruction->duration);
}

static bool add_intervals(void *data, const TracedWave *traced) {
    Meter *meter = data;
    int64_t entered = MISSING, reached = 0;
    InstructionWalk walk = traced->instructions;
    wait_tracker_begin_wave(&meter->waits, walk.rows);
    meter->row.waves += traced->is_read;
    meter->row.wave = traced->wave;
    for (Instruction instruction; next_execution(&walk, &instruction);) {
        int32_t site = flow_site(meter->request->flow, &instruction);
        if (site < 0)
            continue;
        if (instruction.row >= 0 && !add_work(meter, &instruction, &walk.rows[instruction.row]))
            return false;
        int64_t time = instruction.time;
        bool is_in_main_loop = meter->request->is_in_main_loop[site];
        if (UNLIKELY(is_in_main_loop != (entered != MISSING))) {
            if (!is_in_main_loop && !intervals_add(&meter->in_loop, entered, time))
                return false;
            entered = is_in_main_loop ? time : MISSING;
        }
        reached = max_i64(reached, time + instruction.duration);
    }
    return !meter->waits.failed && (entered == MISSING || intervals_add(&meter->in_loop, entered, reached));
}

static bool keep_held(Meter *meter, Interval span) {
    Intervals *held = meter->held;
    const Intervals *barriers = &meter->starvers[STARVED_BY_BARRIER], *covered = &meter->busy;
    size_t next = 0;
    for (size_t i = 0; i < barriers->count; i++) {
        int64_t start = max_i64(barriers->items[i].start, span.start),
                stop = min_i64(barriers->items[i].stop, span.stop);
        while (start < stop) {
            /* The span ends with a covered interval. */
            while (covered->items[next].stop <= start)
                next++;
            Interval gap = {start, min_i64(stop, covered->items[next].start)};
            if (gap.start < gap.stop && !vec_push(held, gap))
                return false;
            start = covered->items[next].stop;
        }
    }
    return true;
}

/* Each cause in turn takes the cycles of the span that it covers and that nothing before it did. */
static bool measure(Meter *meter) {
    MatrixUnit *row = &meter->row;
    Intervals *covered = &meter->busy;
    if (!settle_matrix_windows(covered, meter->request->trace->generation) || !intervals_unite(&meter->in_loop))
        return false;
    Interval span = covered->count ? (Interval){covered->items->start, vec_last(covered)->stop} : (Interval){0};
    const Intervals whole = {&span, 1, 1};
    int64_t taken = row->busy = intervals_length(covered);
    row->span = span.stop - span.start;
    row->loop_busy = row->header != MISSING ? intervals_overlap(&meter->in_loop, covered) : MISSING;
    row->loop_span = row->header != MISSING ? intervals_length(&meter->in_loop) : MISSING;
    for (int cause = 0; cause < STARVERS; cause++) {
        if (!intervals_unite(&meter->starvers[cause]) || (cause == STARVED_BY_BARRIER && !keep_held(meter, span)) ||
            !intervals_absorb(covered, &meter->starvers[cause]))
            return false;
        row->starved[cause] = intervals_overlap(&whole, covered) - taken;
        taken += row->starved[cause];
    }
    row->other = row->span - taken;
    return true;
}

static bool measure_simd(const void *shared, const WaveList *waves, void *worker, void *part, sqtt_error *err) {
    const Request *request = shared;
    Meter *meter = worker;
    MeasuredSimd *measured = part;
    MatrixUnit *row = &meter->row;
    *row = (MatrixUnit){
        .header = request->main_loop == NO_LOOP ? MISSING : request->flow->loops.items[request->main_loop].header};
    meter->request = request;
    meter->held = &measured->held;
    meter->busy.count = meter->in_loop.count = measured->held.count = 0;
    for (int cause = 0; cause < STARVERS; cause++)
        meter->starvers[cause].count = 0;
    if (!waves_read(request->trace, waves, &meter->scratch, add_intervals, meter, err))
        return false;
    if (!measure(meter))
        return fail_memory(err);
    if (row->unknown && !row->busy) {
        row->busy = row->span = row->loop_busy = row->other = MISSING;
        for (int cause = 0; cause < STARVERS; cause++)
            row->starved[cause] = MISSING;
    }
    measured->row = *row;
    return true;
}

static bool merge_simd(void *shared, const WaveList *waves, void *part, sqtt_error *err) {
    MatrixUse *use = ((Request *)shared)->use;
    MeasuredSimd *measured = part;
    (void)waves;
    measured->row.first_held = use->held.count;
    measured->row.held_count = measured->held.count;
    for (size_t i = 0; i < measured->held.count; i++)
        if (!vec_push(&use->held, measured->held.items[i]))
            return fail_memory(err);
    return !measured->row.waves || vec_push(&use->units, measured->row) || fail_memory(err);
}

static void free_meter(void *worker) {
    Meter *meter = worker;
    wave_scratch_free(&meter->scratch);
    wait_tracker_free(&meter->waits);
    vec_free(&meter->busy);
    vec_free(&meter->in_loop);
    for (int cause = 0; cause < STARVERS; cause++)
        vec_free(&meter->starvers[cause]);
}

static void free_part(void *part) {
    vec_free(&((MeasuredSimd *)part)->held);
}

static bool compute(Trace *trace, const WaveList *waves, const void *asked, void *result, sqtt_error *err) {
    static const PartWork work = {sizeof(Meter), sizeof(MeasuredSimd), measure_simd, merge_simd, free_meter, free_part};
    Request request = *(const Request *)asked;
    const Flow *flow = request.flow;
    MatrixUse *use = request.use = result;
    if (!(request.is_in_main_loop = new_array(bool, flow->sites.count)))
        return fail_memory(err);
    for (size_t i = 0; request.main_loop != NO_LOOP && i < flow->sites.count; i++)
        request.is_in_main_loop[i] = loop_holds(flow, request.main_loop, flow->sites.items[i].loop);
    bool ok = waves_store(trace, waves, &use->base.is_partial, err) &&
              run_parts(trace, waves, part_of_simd, &work, &request, false, err);
    use->base.bytes = use->units.capacity * sizeof(MatrixUnit) + use->held.capacity * sizeof(Interval);
    free(request.is_in_main_loop);
    return ok;
}

static void describe(const void *asked, Buffer *question) {
    const Request *request = asked;
    describe_result(&request->flow->base, question);
    buffer_add(question, &request->main_loop, sizeof request->main_loop);
}

static void free_use(Result *result) {
    vec_free(&((MatrixUse *)result)->units);
    vec_free(&((MatrixUse *)result)->held);
}

const MatrixUse *matrix_use_of(Trace *trace, const WaveList *waves, const Flow *flow, int32_t main_loop,
                               sqtt_error *err) {
    static const Analysis analysis = {sizeof(MatrixUse), describe, compute, free_use};
    return analyse(&analysis, trace, waves, &(Request){flow, main_loop, trace, .use = NULL}, err);
}
