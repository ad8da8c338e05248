/* capture:instructions() and :code() */
#include "analysis/matrix_cycles.h"
#include "analysis/wait_counters.h"
#include "query/capture_scan.h"
#include "trace/opcodes.h"

#define CODE_FIELDS(Row) \
    FIELD_VIA(TEXT, Row, code, text), FIELD_VIA(TEXT, Row, code, source), FIELD_VIA(TEXT, Row, code, opcode), \
        CLASS_FIELD(Row)

/* Of every decoder. */
static const char *const ALL_CATEGORY_NAMES[] = {"none",  "smem",  "salu",   "vmem",    "flat",    "lds",     "valu",
                                                 "jump",  "next",  "immed",  "context", "message", "bvh",     "branch",
                                                 "getpc", "setpc", "swappc", "lane-io", "pc-info", "wave-end"};

typedef struct {
    const Wave *wave;
    const CodeRow *code;
    const Text *category, *cause;
    int64_t time, stall, duration, idle, cycles, line, running, waiting, occurrence, index, loop, iteration;
} InstructionRow;

typedef struct {
    CaptureScan base;
    WaveStream waves;
    TracedWave wave; /* with the instructions not yet given */
    bool has_stalls;
    const Text *categories[CATEGORY_COUNT], *causes[CAUSE_COUNT];
    WaitTracker waits; /* started only if the cause is wanted */
    VEC(int64_t) seen; /* executions of each row in this wave; empty unless the occurrence is wanted */
    int64_t index;
    const Flow *flow;        /* NULL unless loops are wanted */
    VEC(int64_t) iterations; /* of each loop, in this entry */
    int32_t loop;
    InstructionRow rows[BATCH_ROWS];
} InstructionScan;

static bool prepare(InstructionScan *self, const Trace *trace) {
    self->has_stalls = trace->index.has.stalls;
    for (uint32_t i = 0; i < CATEGORY_COUNT; i++) {
        const char *name = trace->index.category_names[i];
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
    return !struct_scan_wants((Scan *)self, "cause") || wait_tracker_start(&self->waits, trace, RETIRE_SURELY);
}

static bool find_loops(InstructionScan *self, sqtt_error *err) {
    result_release(self->flow);
    self->flow = NULL;
    if (!struct_scan_wants((Scan *)self, "loop") && !struct_scan_wants((Scan *)self, "iteration"))
        return true;
    self->flow = capture_flow(self->base.cursor.capture, self->base.cursor.trace, err);
    return self->flow && (vec_reserve(&self->iterations, self->flow->loops.count) || fail_memory(err));
}

static bool begin_domain(CaptureScan *scan, sqtt_error *err) {
    if (!find_loops((InstructionScan *)scan, err))
        return false;
    return prepare((InstructionScan *)scan, scan->cursor.trace) || fail_memory(err);
}

static Step next_wave(InstructionScan *self, sqtt_error *err) {
    Step step = capture_scan_next_wave(&self->base, &self->waves, begin_domain, &self->wave, err);
    if (step != STEP_MORE)
        return step;
    wait_tracker_begin_wave(&self->waits);
    self->index = 0;
    self->loop = NO_LOOP;
    InstructionWalk walk = self->wave.instructions;
    for (Instruction instruction; self->seen.count && next_instruction(&walk, &instruction);)
        if (instruction.row >= 0)
            self->seen.items[instruction.row] = 0;
    return STEP_MORE;
}

static void place_in_loop(InstructionScan *self, Instruction at, InstructionRow *row) {
    int32_t number = flow_site(self->flow, &at);
    if (number < 0)
        return;
    const Site *site = &self->flow->sites.items[number];
    if (site->is_header && !at.continues) {
        int64_t *iteration = &self->iterations.items[site->loop];
        *iteration = loop_kept(self->flow, self->loop, site) == site->loop ? *iteration + 1 : 0;
    }
    self->loop = site->loop;
    if (site->loop != NO_LOOP) {
        row->loop = self->flow->loops.items[site->loop].header;
        row->iteration = self->iterations.items[site->loop];
    }
}

static inline void fill_row(InstructionScan *self, const Instruction *at, InstructionRow *row) {
    bool is_matched = at->row != UNMATCHED_ROW, has_states = is_matched && self->has_stalls;
    Instruction states = *at;
    if (has_states)
        make_states(&states, self->wave.instructions.rows);
    *row = (InstructionRow){
        .wave = self->wave.wave,
        .code = at->row >= 0 ? &self->base.cursor.trace->code.rows.items[at->row] : NULL,
        .category = at->category < CATEGORY_COUNT ? self->categories[at->category] : NULL,
        .cause = self->waits.rules && at->row >= 0 ? self->causes[wait_tracker_step(&self->waits, at)] : NULL,
        .index = self->index++,
        .loop = MISSING,
        .iteration = MISSING,
        .time = at->time,
        .stall = self->has_stalls ? at->stall : MISSING,
        .duration = at->duration,
        .idle = at->idle,
        .cycles = is_matched ? instruction_cycles(at) : MISSING,
        .line = is_matched ? at->line : MISSING,
        .running = has_states ? states.duration - states.stall : MISSING,
        .waiting = has_states ? states.stall + states.idle : MISSING,
        .occurrence = self->seen.count && at->row >= 0 ? (self->seen.items[at->row] += !at->continues) - 1 : MISSING};
}

static Step produce_instructions(Scan *scan, sqtt_error *err) {
    InstructionScan *self = (InstructionScan *)scan;
    InstructionWalk walk = self->wave.instructions;
    if (walk.next == walk.end)
        return next_wave(self, err);
    size_t count = 0;
    for (Instruction at; count < BATCH_ROWS && next_instruction(&walk, &at);) {
        fill_row(self, &at, &self->rows[count]);
        if (self->flow)
            place_in_loop(self, at, &self->rows[count]);
        count += at.row != UNMATCHED_ROW || self->base.options.unmatched;
    }
    self->wave.instructions = walk;
    return self->waits.failed ? step_out_of_memory(err) : struct_scan_offer(scan, self->rows, count);
}

static void close_instructions(Scan *scan) {
    InstructionScan *self = (InstructionScan *)scan;
    waves_close(&self->waves);
    wait_tracker_free(&self->waits);
    vec_free(&self->seen);
    vec_free(&self->iterations);
    result_release(self->flow);
    cursor_close(&self->base.cursor);
}

Table *query_instructions(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Vocabulary categories = VOCABULARY(ALL_CATEGORY_NAMES);
    static const Field fields[] = {
        FIELD(INTEGER, InstructionRow, time),
        FIELD(INTEGER, InstructionRow, stall),
        FIELD(INTEGER, InstructionRow, duration),
        FIELD(INTEGER, InstructionRow, line),
        FIELD(INTEGER, InstructionRow, idle),
        FIELD(INTEGER, InstructionRow, cycles),
        CODE_FIELDS(InstructionRow),
        CATEGORY(InstructionRow, category, categories),
        CATEGORY(InstructionRow, cause, WAIT_CAUSES),
        FIELD(INTEGER, InstructionRow, running),
        FIELD(INTEGER, InstructionRow, waiting),
        FIELD(INTEGER, InstructionRow, occurrence),
        WAVE_FIELDS(InstructionRow),
        FIELD(INTEGER, InstructionRow, index),
        FIELD_VIA(INTEGER, InstructionRow, code, address),
        FIELD(INTEGER, InstructionRow, loop),
        FIELD(INTEGER, InstructionRow, iteration),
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

static bool add_code(Table *table, const Question *question, sqtt_error *err) {
    Trace *trace = question->trace;
    /* A GPU whose cycles are not known only leaves them missing here. */
    const Text *architecture = question->options->architecture;
    if (architecture && !starts_with(architecture->bytes, "gfx") && !check_architecture(question, err))
        return false;
    const Costs *costs = costs_of(trace, &question->waves, filter_takes_every_wave(question->filter, trace),
                                  question->options->scope, err);
    if (!costs)
        return false;
    if (costs->is_known && costs->base.is_partial)
        table_note_gaps(table, LACKS_TERMS);
    /* Lines that the code lacks share one more row, so that the costs still add up. */
    size_t count = trace->code.rows.count;
    bool ok = table_reserve(table, (size_t)table->row_count + count + 1, err);
    for (size_t i = 0; ok && i < count + (costs->rows[count].hits > 0); i++) {
        const CodeRow *code = i < count ? &trace->code.rows.items[i] : NULL;
        Cost cost = costs->rows[i];
        bool is_matrix = code && code->class_id == CLASS_MATRIX;
        CostRow row = {code, trace->domain->name, cost, cost_cycles(cost),
                       is_matrix ? matrix_cycles(code, matrix_model_of(question)) : MISSING};
        ok = table_append_structs(table, &COST_LAYOUT, &row, 1, err);
    }
    result_release(costs);
    return ok;
}

Table *query_code(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &COST_LAYOUT, add_code, err);
}
