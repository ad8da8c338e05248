/* capture:loops(), :loop_lines() and :iterations() */
#include "analysis/loops.h"

#include "query/capture_scan.h"

typedef struct {
    const Text *domain;
    const Loop *loop;
    const CodeRow *code;
    LoopCost cost;
    bool is_main;
} LoopRow;

#define LOOP_TOTAL(member) TOTAL_AS(#member, LoopRow, cost.member)

static const Field LOOP_FIELDS[] = {
    FIELD(TEXT, LoopRow, domain),
    FIELD_VIA(INTEGER, LoopRow, loop, header),
    FIELD_VIA(INTEGER, LoopRow, loop, size),
    FIELD_VIA(INTEGER, LoopRow, loop, depth),
    LOOP_TOTAL(entries),
    LOOP_TOTAL(iterations),
    FIELD_VIA_AS("parent", INTEGER, LoopRow, loop, parent_header),
    LOOP_TOTAL(before),
    LOOP_TOTAL(inside),
    LOOP_TOTAL(after),
    LOOP_TOTAL(elsewhere),
    FIELD_VIA(TEXT, LoopRow, code, source),
    FIELD(BOOLEAN, LoopRow, is_main),
};
static const Layout LOOP_LAYOUT = LAYOUT(LoopRow, LOOP_FIELDS);

static bool has_traced(const WaveList *waves) {
    for (size_t i = 0; i < waves->count; i++)
        if (waves->items[i]->is_traced)
            return true;
    return false;
}

static bool add_costs(Table *table, const Question *question, const Flow *flow, sqtt_error *err) {
    const LoopCosts *costs = loop_costs_of(question->trace, &question->waves, flow, err);
    if (!costs)
        return false;
    note_if_partial(table, &costs->base);
    const MainLoops *main = capture_main_loops(question->capture, question->trace, flow, err);
    bool ok = main != NULL;
    for (size_t i = 0, count = has_traced(&question->waves) ? flow->loops.count : 0; ok && i < count; i++) {
        const Loop *loop = &flow->loops.items[i];
        LoopRow row = {question->trace->domain->name, loop, loop->code, costs->loops[i], main->is_main[i]};
        ok = table_append_structs(table, &LOOP_LAYOUT, &row, 1, err);
    }
    result_release(main);
    result_release(costs);
    return ok;
}

static bool add_loops(Table *table, const Question *question, sqtt_error *err) {
    const Flow *flow = capture_flow(question->capture, question->trace, err);
    if (!flow)
        return false;
    if (flow->base.is_partial && !flow->loops.count)
        table_note_gaps(table, LACKS_ROWS);
    bool ok = !flow->loops.count || add_costs(table, question, flow, err);
    result_release(flow);
    return ok;
}

static Table *query_loops(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &LOOP_LAYOUT, add_loops, err);
}

const Query QUERY_LOOPS = {"loops", query_loops, OPTIONS(QueryOptions, WHERE_OPTION)};

typedef struct {
    const Text *domain;
    const Site *site;
    const Loop *loop;
} MemberRow;

static const Field MEMBER_FIELDS[] = {FIELD(TEXT, MemberRow, domain), FIELD_VIA(INTEGER, MemberRow, site, line),
                                      FIELD_VIA(INTEGER, MemberRow, loop, header)};
static const Layout MEMBER_LAYOUT = LAYOUT(MemberRow, MEMBER_FIELDS);

static bool add_members(Table *table, const Question *question, sqtt_error *err) {
    const Flow *flow = capture_flow(question->capture, question->trace, err);
    if (!flow)
        return false;
    note_if_partial(table, &flow->base);
    bool ok = true;
    for (size_t i = 0; ok && i < flow->sites.count; i++) {
        const Site *site = &flow->sites.items[i];
        if (site->loop == NO_LOOP)
            continue;
        MemberRow row = {question->trace->domain->name, site, &flow->loops.items[site->loop]};
        ok = table_append_structs(table, &MEMBER_LAYOUT, &row, 1, err);
    }
    result_release(flow);
    return ok;
}

static Table *query_loop_lines(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &MEMBER_LAYOUT, add_members, err);
}

const Query QUERY_LOOP_LINES = {"loop_lines", query_loop_lines, NO_OPTIONS};

typedef struct {
    CaptureScan base;
    WaveStream waves;
    const Flow *flow;
    Iterations iterations;
} IterationScan;

static bool find_flow(CaptureScan *scan, sqtt_error *err) {
    IterationScan *self = (IterationScan *)scan;
    result_release(self->flow);
    self->flow = capture_flow(scan->cursor.capture, scan->cursor.trace, err);
    return self->flow != NULL;
}

static Step produce_iterations(Scan *scan, sqtt_error *err) {
    IterationScan *self = (IterationScan *)scan;
    TracedWave traced;
    Step step = capture_scan_next_wave(&self->base, &self->waves, find_flow, &traced, err);
    if (step != STEP_MORE)
        return step;
    if (!iterations_time(&self->iterations, self->flow, &traced))
        return step_out_of_memory(err);
    return struct_scan_offer(scan, self->iterations.ended.items, self->iterations.ended.count);
}

static void close_iterations(Scan *scan) {
    IterationScan *self = (IterationScan *)scan;
    waves_close(&self->waves);
    result_release(self->flow);
    iterations_free(&self->iterations);
    cursor_close(&self->base.cursor);
}

static Table *query_iterations(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {FIELD_VIA(INTEGER, Iteration, loop, header), FIELD(INTEGER, Iteration, iteration),
                                   FIELD(INTEGER, Iteration, start), FIELD(INTEGER, Iteration, cycles),
                                   WAVE_FIELDS(Iteration)};
    static const StructSource source =
        CAPTURE_SOURCE(IterationScan, Iteration, fields, produce_iterations, close_iterations);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_ITERATIONS = {"iterations", query_iterations, NO_OPTIONS};
