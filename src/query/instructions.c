/* capture:instructions() and :code() */
#include "analysis/matrix_cycles.h"
#include "analysis/wait_counters.h"
#include "query/capture_scan.h"
#include "trace/opcodes.h"

#define CODE_FIELDS(Row) \
    FIELD_VIA(TEXT, Row, code, text), FIELD_VIA(TEXT, Row, code, source), FIELD_VIA(TEXT, Row, code, opcode), \
        FIELD_VIA_AS("class", TEXT, Row, code, class_name)

typedef struct {
    const Wave *wave;
    const CodeRow *code;
    const Text *category, *cause;
    int64_t time, stall, duration, idle, cycles, line, running, waiting, occurrence;
} InstructionRow;

typedef struct {
    CaptureScan base;
    WaveStream files;
    TracedWave wave; /* with the instructions not yet given */
    bool is_v2;
    const Text *categories[CATEGORY_COUNT], *causes[CAUSE_COUNT];
    WaitTracker waits; /* started only if the cause is wanted */
    VEC(int64_t) seen; /* executions of each row in this wave; empty unless the occurrence is wanted */
    InstructionRow rows[BATCH_ROWS];
} InstructionScan;

static bool begin_domain(InstructionScan *self, Trace *trace) {
    self->is_v2 = trace_is_v2(trace);
    for (uint32_t i = 0; i < CATEGORY_COUNT; i++) {
        const char *name = category_name(i, self->is_v2);
        self->categories[i] = name ? intern_string(trace_context(trace), name) : NULL;
        if (name && !self->categories[i])
            return false;
    }
    for (int i = 0; i < CAUSE_COUNT; i++)
        if (!(self->causes[i] = intern_string(trace_context(trace), CAUSE_NAMES[i])))
            return false;
    wait_tracker_free(&self->waits);
    size_t counted_rows = struct_scan_wants((Scan *)self, "occurrence") ? trace->code.rows.count : 0;
    if (!vec_reserve(&self->seen, counted_rows))
        return false;
    self->seen.count = counted_rows;
    return !struct_scan_wants((Scan *)self, "cause") || wait_tracker_start(&self->waits, trace);
}

static Step next_wave(InstructionScan *self, sqtt_error *err) {
    bool is_new_domain;
    Step step = capture_scan_next_wave(&self->base, &self->files, &self->wave, &is_new_domain, err);
    if (step != STEP_MORE)
        return step;
    if (is_new_domain && !begin_domain(self, self->base.cursor.trace))
        return step_out_of_memory(err);
    wait_tracker_begin_wave(&self->waits);
    for (size_t i = 0; self->seen.count && i < self->wave.instruction_count; i++)
        if (self->wave.instructions[i].row >= 0)
            self->seen.items[self->wave.instructions[i].row] = 0;
    return STEP_MORE;
}

static inline void fill_row(InstructionScan *self, const Instruction *at, InstructionRow *row) {
    bool is_matched = at->row != UNMATCHED_ROW, has_states = is_matched && !self->is_v2;
    int64_t stall = min_i64(at->stall, at->duration);
    *row = (InstructionRow){
        .wave = self->wave.wave,
        .code = at->row >= 0 ? &self->base.cursor.trace->code.rows.items[at->row] : NULL,
        .category = at->category < CATEGORY_COUNT ? self->categories[at->category] : NULL,
        .cause = self->waits.rules && at->row >= 0 ? self->causes[wait_tracker_step(&self->waits, at)] : NULL,
        .time = at->time,
        .stall = self->is_v2 ? MISSING : at->stall,
        .duration = at->duration,
        .idle = at->idle,
        .cycles = is_matched ? at->duration + at->idle : MISSING,
        .line = is_matched ? at->line : MISSING,
        .running = has_states ? at->duration - stall : MISSING,
        .waiting = has_states ? stall + at->idle : MISSING,
        .occurrence = self->seen.count && at->row >= 0 ? self->seen.items[at->row]++ : MISSING};
}

static Step produce_instructions(Scan *scan, sqtt_error *err) {
    InstructionScan *self = (InstructionScan *)scan;
    if (!self->wave.instruction_count)
        return next_wave(self, err);
    size_t taken = min_size(BATCH_ROWS, self->wave.instruction_count), count = 0;
    for (const Instruction *at = self->wave.instructions, *end = at + taken; at < end; at++) {
        fill_row(self, at, &self->rows[count]);
        count += at->row != UNMATCHED_ROW || self->base.options.unmatched;
    }
    self->wave.instructions += taken;
    self->wave.instruction_count -= taken;
    return self->waits.failed ? step_out_of_memory(err) : struct_scan_offer(scan, self->rows, count);
}

static void close_instructions(Scan *scan) {
    InstructionScan *self = (InstructionScan *)scan;
    waves_close(&self->files);
    wait_tracker_free(&self->waits);
    vec_free(&self->seen);
    cursor_close(&self->base.cursor);
}

Table *query_instructions(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, InstructionRow, time),
        FIELD(INTEGER, InstructionRow, stall),
        FIELD(INTEGER, InstructionRow, duration),
        FIELD(INTEGER, InstructionRow, line),
        FIELD(INTEGER, InstructionRow, idle),
        FIELD(INTEGER, InstructionRow, cycles),
        CODE_FIELDS(InstructionRow),
        FIELD(TEXT, InstructionRow, category),
        FIELD(TEXT, InstructionRow, cause),
        FIELD(INTEGER, InstructionRow, running),
        FIELD(INTEGER, InstructionRow, waiting),
        FIELD(INTEGER, InstructionRow, occurrence),
        WAVE_FIELDS(InstructionRow),
    };
    static const StructSource source =
        CAPTURE_SOURCE(InstructionScan, InstructionRow, fields, produce_instructions, close_instructions);
    return capture_table(capture, &source, options, err);
}

typedef struct {
    const CodeRow *code;
    const Text *domain;
    Cost cost;
    int64_t cycles, matrix_cycles;
} CostRow;

static const Field COST_ROW_FIELDS[] = {
    FIELD_VIA(INTEGER, CostRow, code, line),
    CODE_FIELDS(CostRow),
    COST_FIELDS(CostRow),
    FIELD_VIA_AS("function", TEXT, CostRow, code, function_name),
    FIELD_VIA(INTEGER, CostRow, code, code_object),
    FIELD_VIA(INTEGER, CostRow, code, address),
    FIELD(INTEGER, CostRow, matrix_cycles),
    FIELD(TEXT, CostRow, domain),
};
static const Layout COST_LAYOUT = LAYOUT(CostRow, COST_ROW_FIELDS);

static bool add_code(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    Selection selection = selection_of(options);
    const Text *architecture = options->architecture ? options->architecture : trace->architecture;
    Costs costs;
    size_t count = trace->code.rows.count;
    bool ok = costs_compute(trace, &selection, options->scope, &costs, err);
    /* Lines that code.json lacks share one more row, so that the costs still add up. */
    for (size_t i = 0; ok && i < count + (costs.rows[count].hits > 0); i++) {
        const CodeRow *code = i < count ? &trace->code.rows.items[i] : NULL;
        Cost cost = costs.rows[i];
        CostRow row = {code, trace->domain->name, cost, add_known(cost.latency, cost.idle),
                       code && code->class_id == CLASS_MATRIX
                           ? matrix_cycles(code, architecture, options->matrix_cycles)
                           : MISSING};
        ok = table_append_structs(table, &COST_LAYOUT, &row, 1, err);
    }
    if (costs.is_known && costs.is_partial)
        mark_sums_partial(table);
    free(costs.rows);
    return ok;
}

Table *query_code(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &COST_LAYOUT, add_code, err);
}
