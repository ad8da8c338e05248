/* capture:instructions() */
#include "analysis/wait_counters.h"
#include "isa/categories.h"
#include "query/capture_scan.h"

/* Of every decoder. */
static const char *const ALL_CATEGORY_NAMES[] = {"none",  "smem",  "salu",   "vmem",    "flat",    "lds",     "valu",
                                                 "jump",  "next",  "immed",  "context", "message", "bvh",     "branch",
                                                 "getpc", "setpc", "swappc", "lane-io", "pc-info", "wave-end"};

typedef struct {
    QueryOptions query;
    bool unmatched; /* include those that the decoder matched to no code */
} InstructionOptions;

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
    bool wants_cause;
    WaitTracker waits;
    VEC(int64_t) seen; /* executions of each row in this wave; empty unless the occurrence is wanted */
    int64_t index;
    const Flow *flow;        /* NULL unless loops are wanted */
    VEC(int64_t) iterations; /* of each loop, in this entry */
    int32_t loop;
    InstructionRow rows[BATCH_ROWS];
} InstructionScan;

static bool prepare(InstructionScan *self, const Trace *trace) {
    self->has_stalls = trace->index.has.stalls;
    self->wants_cause = struct_scan_wants((Scan *)self, "cause");
    if (!intern_all(trace_context(trace), trace->index.category_names, CATEGORY_COUNT, self->categories) ||
        !intern_all(trace_context(trace), CAUSE_NAMES, CAUSE_COUNT, self->causes))
        return false;
    size_t counted_rows = struct_scan_wants((Scan *)self, "occurrence") ? trace->code.rows.count : 0;
    if (!vec_reserve(&self->seen, counted_rows))
        return false;
    self->seen.count = counted_rows;
    return true;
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
    wait_tracker_begin_wave(&self->waits, self->wave.instructions.rows);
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
        .cause = self->wants_cause && at->row >= 0 ? self->causes[wait_tracker_cause(&self->waits, at->row)] : NULL,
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
        count += at.row != UNMATCHED_ROW || ((const InstructionOptions *)self->base.options)->unmatched;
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

static Table *query_instructions(Capture *capture, const QueryOptions *options, sqtt_error *err) {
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
        CATEGORY(InstructionRow, cause, CAUSES),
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
    return capture_table(capture, &source, options, sizeof(InstructionOptions), err);
}

const Query QUERY_INSTRUCTIONS = {"instructions", query_instructions,
                                  OPTIONS(InstructionOptions, FLAG_OPTION(InstructionOptions, unmatched))};
