/* capture:loops(), :loop_lines() and :iterations() */
#include "analysis/flow.h"
#include "query/capture_scan.h"

typedef struct {
    const Text *domain;
    const Loop *loop;
    const CodeRow *code;
    int64_t entries, iterations, before, inside, after, elsewhere;
    /* The wave's running cost where it first entered the loop, last entered it, and last left it. */
    int64_t at_first_entry, at_last_entry, at_last_exit;
    bool is_entered;        /* by this wave */
    int32_t entered_before; /* the loop that this wave first entered before this one; or NO_LOOP */
} LoopRow;

static const Field LOOP_FIELDS[] = {
    FIELD(TEXT, LoopRow, domain),
    FIELD_VIA(INTEGER, LoopRow, loop, header),
    FIELD_VIA(INTEGER, LoopRow, loop, size),
    FIELD_VIA(INTEGER, LoopRow, loop, depth),
    FIELD(INTEGER, LoopRow, entries),
    FIELD(INTEGER, LoopRow, iterations),
    FIELD_VIA_AS("parent", INTEGER, LoopRow, loop, parent_header),
    FIELD(INTEGER, LoopRow, before),
    FIELD(INTEGER, LoopRow, inside),
    FIELD(INTEGER, LoopRow, after),
    FIELD(INTEGER, LoopRow, elsewhere),
    FIELD_VIA(TEXT, LoopRow, code, source),
};
static const Layout LOOP_LAYOUT = LAYOUT(LoopRow, LOOP_FIELDS);

/* The loop that a wave is still in when it comes to this site. A natural loop is entered only through its header. */
static inline int32_t loop_kept(const Flow *flow, int32_t current, int32_t site, bool *is_header) {
    int32_t target = flow->sites.items[site].loop;
    *is_header = target != NO_LOOP && flow->loops.items[target].site == site;
    return *is_header && !loop_holds(flow, target, current) ? flow->loops.items[target].parent : target;
}

static int32_t leave_loops(const Flow *flow, LoopRow *rows, int32_t current, int32_t kept, int64_t cost) {
    for (; current != kept && current != NO_LOOP; current = flow->loops.items[current].parent) {
        rows[current].inside += cost - rows[current].at_last_entry;
        rows[current].at_last_exit = cost;
    }
    return current;
}

/* Gives the wave's whole cost. */
static int64_t share_out(const Flow *flow, LoopRow *rows, const TracedWave *traced) {
    int32_t current = NO_LOOP, last_entered = NO_LOOP;
    int64_t cost = 0;
    for (size_t i = 0; i < traced->instruction_count; i++) {
        int32_t site = flow_site(flow, &traced->instructions[i]);
        if (site < 0)
            continue;
        bool is_header;
        int32_t kept = loop_kept(flow, current, site, &is_header);
        leave_loops(flow, rows, current, kept, cost);
        current = flow->sites.items[site].loop;
        if (is_header)
            rows[current].iterations++;
        if (is_header && kept != current) {
            rows[current].entries++;
            rows[current].at_last_entry = cost;
        }
        if (is_header && !rows[current].is_entered) {
            rows[current].is_entered = true;
            rows[current].at_first_entry = cost;
            rows[current].entered_before = last_entered;
            last_entered = current;
        }
        cost += traced->instructions[i].duration + traced->instructions[i].idle;
    }
    leave_loops(flow, rows, current, NO_LOOP, cost);
    for (int32_t i = last_entered; i != NO_LOOP; i = rows[i].entered_before) {
        rows[i].before += rows[i].at_first_entry;
        rows[i].after += cost - rows[i].at_last_exit;
        rows[i].is_entered = false;
    }
    return cost;
}

static bool add_loops(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    const Flow *flow = trace_flow(trace, err);
    if (!flow || !flow->loops.count)
        return flow != NULL;
    LoopRow *rows = new_array(LoopRow, flow->loops.count);
    if (!rows)
        return fail_memory(err);
    Selection selection = selection_of(options);
    WaveStream stream;
    int64_t whole = 0;
    Step step = waves_open(&stream, trace, &selection, WITH_INSTRUCTIONS, err) ? STEP_MORE : STEP_FAILED;
    for (TracedWave traced; step == STEP_MORE && (step = waves_next(&stream, &traced, err)) == STEP_MORE;)
        whole += share_out(flow, rows, &traced);
    for (size_t i = 0; i < flow->loops.count; i++) {
        rows[i].domain = trace->domain->name;
        rows[i].loop = &flow->loops.items[i];
        rows[i].code = rows[i].loop->code;
        rows[i].elsewhere = whole - rows[i].before - rows[i].inside - rows[i].after;
    }
    if (stream.lacks_some)
        mark_sums_partial(table);
    bool ok = step == STEP_END &&
              table_append_structs(table, &LOOP_LAYOUT, rows, stream.waves.count ? flow->loops.count : 0, err);
    waves_close(&stream);
    free(rows);
    return ok;
}

Table *query_loops(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &LOOP_LAYOUT, add_loops, err);
}

typedef struct {
    const Text *domain;
    const Site *site;
    const Loop *loop;
} MemberRow;

static const Field MEMBER_FIELDS[] = {FIELD(TEXT, MemberRow, domain), FIELD_VIA(INTEGER, MemberRow, site, line),
                                      FIELD_VIA(INTEGER, MemberRow, loop, header)};
static const Layout MEMBER_LAYOUT = LAYOUT(MemberRow, MEMBER_FIELDS);

static bool add_members(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    (void)options;
    const Flow *flow = trace_flow(trace, err);
    bool ok = flow != NULL;
    for (size_t i = 0; ok && i < flow->sites.count; i++) {
        const Site *site = &flow->sites.items[i];
        ok = site->loop == NO_LOOP ||
             table_append_structs(table, &MEMBER_LAYOUT,
                                  &(MemberRow){trace->domain->name, site, &flow->loops.items[site->loop]}, 1, err);
    }
    return ok;
}

Table *query_loop_lines(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &MEMBER_LAYOUT, add_members, err);
}

typedef struct {
    const Wave *wave;
    const Loop *loop;
    int64_t iteration, start, cycles;
} IterationRow;

typedef struct {
    CaptureScan base;
    WaveStream files;
    VEC(IterationRow) running, rows; /* one for each loop that the wave is in; and those that have ended */
} IterationScan;

static bool end_iteration(IterationScan *self, int64_t time) {
    IterationRow row = self->running.items[--self->running.count];
    row.cycles = max_i64(0, time - row.start);
    return vec_push(&self->rows, row);
}

static bool time_iterations(IterationScan *self, const Flow *flow, const TracedWave *traced) {
    int32_t current = NO_LOOP;
    int64_t reached = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < traced->instruction_count; i++) {
        const Instruction *instruction = &traced->instructions[i];
        int32_t site = flow_site(flow, instruction);
        if (site < 0)
            continue;
        bool is_header;
        int32_t kept = loop_kept(flow, current, site, &is_header);
        while (ok && self->running.count > (kept == NO_LOOP ? 0 : (size_t)flow->loops.items[kept].depth + 1))
            ok = end_iteration(self, instruction->time);
        current = flow->sites.items[site].loop;
        reached = max_i64(reached, instruction->time + instruction->duration);
        if (!is_header)
            continue;
        bool repeats = kept == current && self->running.count;
        IterationRow next = {traced->wave, &flow->loops.items[current],
                             repeats ? vec_last(&self->running)->iteration + 1 : 0, instruction->time, 0};
        ok = ok && (!repeats || end_iteration(self, instruction->time)) && vec_push(&self->running, next);
    }
    while (ok && self->running.count)
        ok = end_iteration(self, reached);
    return ok;
}

static Step produce_iterations(Scan *scan, sqtt_error *err) {
    IterationScan *self = (IterationScan *)scan;
    TracedWave traced;
    bool is_new_domain;
    Step step = capture_scan_next_wave(&self->base, &self->files, &traced, &is_new_domain, err);
    if (step != STEP_MORE)
        return step;
    const Flow *flow = trace_flow(self->base.cursor.trace, err);
    if (!flow)
        return STEP_FAILED;
    self->rows.count = 0;
    return time_iterations(self, flow, &traced) ? struct_scan_offer(scan, self->rows.items, self->rows.count)
                                                : step_out_of_memory(err);
}

static void close_iterations(Scan *scan) {
    IterationScan *self = (IterationScan *)scan;
    waves_close(&self->files);
    vec_free(&self->running);
    vec_free(&self->rows);
    cursor_close(&self->base.cursor);
}

Table *query_iterations(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {FIELD_VIA(INTEGER, IterationRow, loop, header),
                                   FIELD(INTEGER, IterationRow, iteration), FIELD(INTEGER, IterationRow, start),
                                   FIELD(INTEGER, IterationRow, cycles), WAVE_FIELDS(IterationRow)};
    static const StructSource source =
        CAPTURE_SOURCE(IterationScan, IterationRow, fields, produce_iterations, close_iterations);
    return capture_table(capture, &source, options, err);
}
