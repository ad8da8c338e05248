/* capture:matrix(): how busy each SIMD's matrix unit was, and what its waves did while it was not. */
#include "analysis/flow.h"
#include "analysis/matrix_cycles.h"
#include "analysis/wait_counters.h"
#include "base/intervals.h"
#include "query/capture_scan.h"

/* The causes before this one can starve the unit; whatever they leave is "other". */
enum { STARVERS = CAUSE_MATRIX };

typedef struct {
    const Wave *wave; /* any of the SIMD */
    const Loop *loop;
    int64_t busy, span, loop_busy, loop_span, starved[STARVERS], other;
    int64_t waves, instructions, unknown;
} MatrixRow;

#define STARVED_FIELD(name, cause) FIELD_AS(name, INTEGER, MatrixRow, starved[cause])

static const Field FIELDS[] = {
    FIELD_VIA(INTEGER, MatrixRow, wave, se),
    FIELD_VIA(INTEGER, MatrixRow, wave, cu),
    FIELD_VIA(INTEGER, MatrixRow, wave, simd),
    FIELD(INTEGER, MatrixRow, busy),
    FIELD(INTEGER, MatrixRow, span),
    STARVED_FIELD("memory_wait", CAUSE_MEMORY_WAIT),
    STARVED_FIELD("lds_wait", CAUSE_LDS_WAIT),
    STARVED_FIELD("barrier", CAUSE_BARRIER),
    STARVED_FIELD("memory_issue", CAUSE_MEMORY_ISSUE),
    STARVED_FIELD("valu", CAUSE_VALU),
    FIELD(INTEGER, MatrixRow, other),
    FIELD_VIA(INTEGER, MatrixRow, loop, header),
    FIELD(INTEGER, MatrixRow, loop_busy),
    FIELD(INTEGER, MatrixRow, loop_span),
    FIELD(INTEGER, MatrixRow, waves),
    FIELD(INTEGER, MatrixRow, instructions),
    FIELD(INTEGER, MatrixRow, unknown),
    WAVE_DOMAIN_FIELD(MatrixRow),
};
static const Layout MATRIX_LAYOUT = LAYOUT(MatrixRow, FIELDS);

typedef struct {
    int64_t cycles; /* nominal: 0 unless it is a matrix instruction, and MISSING for an unknown one */
    bool is_in_main_loop;
} SiteFacts;

typedef struct {
    const Flow *flow;
    SiteFacts *sites;
    WaitTracker waits;
    MatrixRow row;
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
    meter->row.loop = best == NO_LOOP ? NULL : &flow->loops.items[best];
    free(work);
    return true;
}

static bool prepare(Meter *meter, const Trace *trace, const QueryOptions *options) {
    if (!(meter->sites = new_array(SiteFacts, meter->flow->sites.count)))
        return false;
    const Text *architecture = options->architecture ? options->architecture : trace->architecture;
    for (size_t i = 0; i < trace->code.rows.count; i++)
        if (trace->code.rows.items[i].class_id == CLASS_MATRIX)
            meter->sites[i].cycles = matrix_cycles(&trace->code.rows.items[i], architecture, options->matrix_cycles);
    return choose_main_loop(meter) && wait_tracker_start(&meter->waits, trace);
}

static bool take_wave(Meter *meter, const TracedWave *traced) {
    int64_t entered = MISSING, reached = 0;
    bool ok = true;
    wait_tracker_begin_wave(&meter->waits);
    meter->row.waves += traced->is_read;
    for (size_t i = 0; ok && i < traced->instruction_count; i++) {
        const Instruction *instruction = &traced->instructions[i];
        int32_t site = flow_site(meter->flow, instruction);
        if (site < 0)
            continue;
        SiteFacts facts = meter->sites[site];
        Cause cause = wait_tracker_step(&meter->waits, instruction);
        int64_t time = instruction->time, issue = time + instruction->stall;
        meter->row.instructions += facts.cycles != 0;
        meter->row.unknown += facts.cycles == MISSING;
        if (facts.cycles > 0)
            ok = intervals_add(&meter->busy, issue, issue + facts.cycles);
        else if ((int)cause < STARVERS)
            ok = intervals_add(&meter->starvers[cause], time, time + instruction->duration);
        if (facts.is_in_main_loop != (entered != MISSING)) {
            ok = ok && (facts.is_in_main_loop || intervals_add(&meter->in_loop, entered, time));
            entered = facts.is_in_main_loop ? time : MISSING;
        }
        reached = max_i64(reached, time + instruction->duration);
    }
    return ok && !meter->waits.failed && (entered == MISSING || intervals_add(&meter->in_loop, entered, reached));
}

/* Each cause in turn takes the cycles of the span that it covers and that nothing before it did. */
static bool measure(Meter *meter) {
    MatrixRow *row = &meter->row;
    Intervals *covered = &meter->busy;
    if (!intervals_unite(covered) || !intervals_unite(&meter->in_loop))
        return false;
    Interval span = covered->count ? (Interval){covered->items->start, vec_last(covered)->stop} : (Interval){0};
    const Intervals whole = {&span, 1, 1};
    int64_t taken = row->busy = intervals_length(covered);
    row->span = span.stop - span.start;
    row->loop_busy = row->loop ? intervals_overlap(&meter->in_loop, covered) : MISSING;
    row->loop_span = row->loop ? intervals_length(&meter->in_loop) : MISSING;
    for (int cause = 0; cause < STARVERS; cause++) {
        if (!intervals_unite(&meter->starvers[cause]) || !intervals_absorb(covered, &meter->starvers[cause]))
            return false;
        row->starved[cause] = intervals_overlap(&whole, covered) - taken;
        taken += row->starved[cause];
    }
    row->other = row->span - taken;
    return true;
}

static bool finish_simd(Meter *meter, Table *table, sqtt_error *err) {
    MatrixRow *row = &meter->row;
    if (!measure(meter))
        return fail_memory(err);
    if (row->unknown && !row->busy) {
        row->busy = row->span = row->other = MISSING;
        for (int cause = 0; cause < STARVERS; cause++)
            row->starved[cause] = MISSING;
    }
    if (row->unknown)
        mark_sums_partial(table);
    bool ok = !row->waves || table_append_structs(table, &MATRIX_LAYOUT, row, 1, err);
    *row = (MatrixRow){.loop = row->loop};
    meter->busy.count = meter->in_loop.count = 0;
    for (int cause = 0; cause < STARVERS; cause++)
        meter->starvers[cause].count = 0;
    return ok;
}

static bool add_simds(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    /* With no code, nothing tells a matrix instruction from another; with no stall, nothing says when it issued. */
    if (!trace->code.rows.count || trace_is_v2(trace))
        return true;
    Meter meter = {.flow = trace_flow(trace, err)};
    Selection selection = selection_of(options);
    WaveStream stream = {0};
    bool ok = meter.flow && (prepare(&meter, trace, options) || fail_memory(err)) &&
              waves_open(&stream, trace, &selection, WITH_INSTRUCTIONS, err);
    for (size_t i = 0; ok && i < stream.waves.count; i++) {
        TracedWave traced;
        meter.row.wave = stream.waves.items[i];
        ok = waves_next(&stream, &traced, err) == STEP_MORE && (take_wave(&meter, &traced) || fail_memory(err)) &&
             ((i + 1 < stream.waves.count && share_a_simd(traced.wave, stream.waves.items[i + 1])) ||
              finish_simd(&meter, table, err));
    }
    if (stream.lacks_some && stream.waves.count)
        mark_sums_partial(table);
    waves_close(&stream);
    wait_tracker_free(&meter.waits);
    free(meter.sites);
    vec_free(&meter.busy);
    vec_free(&meter.in_loop);
    for (int cause = 0; cause < STARVERS; cause++)
        vec_free(&meter.starvers[cause]);
    return ok;
}

Table *query_matrix(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    if (options->architecture && !matrix_knows_architecture(options->architecture)) {
        error_set(err, SQTT_ERROR_ARGUMENT,
                  "architecture \"%s\": expected cdna1 to cdna4, rdna3, rdna4 or one of their gfx names",
                  options->architecture->bytes);
        return NULL;
    }
    return table_of_domains(capture, options, &MATRIX_LAYOUT, add_simds, err);
}
