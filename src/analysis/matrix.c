#include "analysis/matrix.h"

typedef struct {
    const Flow *flow;
    MatrixModel model;
} Request;

typedef struct {
    int64_t cycles; /* nominal: 0 unless it is a matrix instruction, and MISSING for an unknown one */
    bool is_in_main_loop;
} SiteFacts;

typedef struct {
    const Flow *flow;
    SiteFacts *sites;
    WaitTracker waits;
    MatrixUse *use;
    bool queues;
    MatrixUnit row;
    Intervals busy, in_loop, starvers[STARVERS];
} Meter;

/* The innermost loop with more than half of all matrix cycles; failing that, the loop with the most. */
static bool choose_main_loop(Meter *meter) {
    const Flow *flow = meter->flow;
    int64_t *work = new_array(int64_t, flow->loops.count), whole = 0;
    if (!work)
        return false;
    for (size_t i = 0; i < flow->sites.count; i++) {
        int64_t cycles = max_i64(meter->sites[i].cycles, 0) * flow->sites.items[i].hits;
        whole += cycles;
        for (int32_t loop = flow->sites.items[i].loop; loop != NO_LOOP; loop = flow->loops.items[loop].parent)
            work[loop] += cycles;
    }
    int32_t best = NO_LOOP;
    for (int32_t i = 0; (size_t)i < flow->loops.count; i++) {
        bool both_hold_most = best != NO_LOOP && work[i] > whole / 2 && work[best] > whole / 2;
        if (work[i] > 0 && (best == NO_LOOP || (both_hold_most || work[i] == work[best]
                                                    ? flow->loops.items[i].depth > flow->loops.items[best].depth
                                                    : work[i] > work[best])))
            best = i;
    }
    for (size_t i = 0; best != NO_LOOP && i < flow->sites.count; i++)
        meter->sites[i].is_in_main_loop = loop_holds(flow, best, flow->sites.items[i].loop);
    meter->row.header = best == NO_LOOP ? MISSING : flow->loops.items[best].header;
    free(work);
    return true;
}

static bool prepare(Meter *meter, const Trace *trace, MatrixModel model) {
    if (!(meter->sites = new_array(SiteFacts, meter->flow->sites.count)))
        return false;
    for (size_t i = 0; i < trace->code.rows.count; i++)

        meter->sites[i].cycles = matrix_cycles(&trace->code.rows.items[i], model);
    return choose_main_loop(meter) && wait_tracker_start(&meter->waits, trace, RETIRE_SURELY);
}

static bool add_intervals(Meter *meter, const TracedWave *traced) {
    int64_t entered = MISSING, reached = 0;
    wait_tracker_begin_wave(&meter->waits);
    meter->row.waves += traced->is_read;
    InstructionWalk walk = traced->instructions;
    for (Instruction instruction; next_execution(&walk, &instruction);) {
        int32_t site = flow_site(meter->flow, &instruction);
        if (site < 0)
            continue;
        SiteFacts facts = meter->sites[site];
        Cause cause = wait_tracker_step(&meter->waits, &instruction);
        int64_t time = instruction.time, issue = time + instruction.stall;
        meter->row.instructions += facts.cycles != 0;
        meter->row.unknown += facts.cycles == MISSING;
        if (facts.cycles > 0) {
            if (!intervals_add(&meter->busy, issue, issue + facts.cycles))
                return false;
        } else if ((int)cause < STARVERS &&
                   !intervals_add(&meter->starvers[cause], time, time + instruction.duration)) {
            return false;
        }
        if (UNLIKELY(facts.is_in_main_loop != (entered != MISSING))) {
            if (!facts.is_in_main_loop && !intervals_add(&meter->in_loop, entered, time))
                return false;
            entered = facts.is_in_main_loop ? time : MISSING;
        }
        reached = max_i64(reached, time + instruction.duration);
    }
    return !meter->waits.failed && (entered == MISSING || intervals_add(&meter->in_loop, entered, reached));
}

static bool keep_held(Meter *meter, Interval span) {
    Intervals *held = &meter->use->held;
    const Intervals *barriers = &meter->starvers[CAUSE_BARRIER], *covered = &meter->busy;
    size_t next = 0;
    meter->row.first_held = held->count;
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
    meter->row.held_count = held->count - meter->row.first_held;
    return true;
}

/* Each cause in turn takes the cycles of the span that it covers and that nothing before it did. */
static bool measure(Meter *meter) {
    MatrixUnit *row = &meter->row;
    Intervals *covered = &meter->busy;
    if (!(meter->queues ? intervals_queue : intervals_unite)(covered) || !intervals_unite(&meter->in_loop))
        return false;
    Interval span = covered->count ? (Interval){covered->items->start, vec_last(covered)->stop} : (Interval){0};
    const Intervals whole = {&span, 1, 1};
    int64_t taken = row->busy = intervals_length(covered);
    row->span = span.stop - span.start;
    row->loop_busy = row->header != MISSING ? intervals_overlap(&meter->in_loop, covered) : MISSING;
    row->loop_span = row->header != MISSING ? intervals_length(&meter->in_loop) : MISSING;
    for (int cause = 0; cause < STARVERS; cause++) {
        if (!intervals_unite(&meter->starvers[cause]) || (cause == CAUSE_BARRIER && !keep_held(meter, span)) ||
            !intervals_absorb(covered, &meter->starvers[cause]))
            return false;
        row->starved[cause] = intervals_overlap(&whole, covered) - taken;
        taken += row->starved[cause];
    }
    row->other = row->span - taken;
    return true;
}

static bool finish_simd(Meter *meter) {
    MatrixUnit *row = &meter->row;
    if (!measure(meter))
        return false;
    if (row->unknown && !row->busy) {
        row->busy = row->span = row->other = MISSING;
        for (int cause = 0; cause < STARVERS; cause++)
            row->starved[cause] = MISSING;
    }
    if (row->waves && !vec_push(&meter->use->units, *row))
        return false;
    *row = (MatrixUnit){.header = row->header};
    meter->busy.count = meter->in_loop.count = 0;
    for (int cause = 0; cause < STARVERS; cause++)
        meter->starvers[cause].count = 0;
    return true;
}

static bool take_wave(void *data, const TracedWave *traced) {
    Meter *meter = data;
    if (meter->row.wave && !share_a_simd(meter->row.wave, traced->wave) && !finish_simd(meter))
        return false;
    meter->row.wave = traced->wave;
    return add_intervals(meter, traced);
}

static bool measure_all(Meter *meter, Trace *trace, const WaveList *waves, MatrixModel model, sqtt_error *err) {
    if (!prepare(meter, trace, model))
        return fail_memory(err);
    if (!waves_visit(trace, waves, 0, take_wave, meter, &meter->use->base.is_partial, err))
        return false;
    return finish_simd(meter) || fail_memory(err);
}

static bool compute(Trace *trace, const WaveList *waves, const void *asked, void *result, sqtt_error *err) {
    const Request *request = asked;
    Meter meter = {.flow = request->flow, .use = result, .queues = trace_is_rdna(trace)};
    bool ok = measure_all(&meter, trace, waves, request->model, err);
    meter.use->base.bytes =
        meter.use->units.capacity * sizeof(MatrixUnit) + meter.use->held.capacity * sizeof(Interval);
    wait_tracker_free(&meter.waits);
    free(meter.sites);
    vec_free(&meter.busy);
    vec_free(&meter.in_loop);
    for (int cause = 0; cause < STARVERS; cause++)
        vec_free(&meter.starvers[cause]);
    return ok;
}

static void describe(const void *asked, Buffer *question) {
    const Request *request = asked;
    describe_result(&request->flow->base, question);
    describe_matrix_model(request->model, question);
}

static void free_use(Result *result) {
    vec_free(&((MatrixUse *)result)->units);
    vec_free(&((MatrixUse *)result)->held);
}

const MatrixUse *matrix_use_of(Trace *trace, const WaveList *waves, const Flow *flow, MatrixModel model,
                               sqtt_error *err) {
    static const Analysis analysis = {sizeof(MatrixUse), describe, compute, free_use};
    return analyse(&analysis, trace, waves, &(Request){flow, model}, err);
}
