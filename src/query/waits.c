/* capture:waits(): the cost of each line by cause, and how much of it other work on the SIMD hid. */
#include "analysis/wait_counters.h"
#include "base/intervals.h"
#include "query/capture_scan.h"
#include "trace/wave_stream.h"

typedef struct {
    const CodeRow *code;
    const Text *domain, *cause;
    Cost cost;
    int64_t cycles, hidden, exposed;
} WaitRow;

static const Field FIELDS[] = {
    FIELD_VIA(INTEGER, WaitRow, code, line),
    FIELD_VIA(TEXT, WaitRow, code, text),
    FIELD_VIA(TEXT, WaitRow, code, source),
    FIELD_VIA_AS("class", TEXT, WaitRow, code, class_name),
    FIELD(TEXT, WaitRow, cause),
    COST_FIELDS(WaitRow),
    FIELD(INTEGER, WaitRow, hidden),
    FIELD(INTEGER, WaitRow, exposed),
    FIELD(TEXT, WaitRow, domain),
};
static const Layout WAIT_LAYOUT = LAYOUT(WaitRow, FIELDS);

/* When each kind of unit was issuing; then unions of those. */
enum { MATRIX, VALU, MEMORY, SCALAR, MATH, MATH_AND_MEMORY, ALL_PIPES, PIPE_SETS, NO_PIPE = PIPE_SETS };

/* An instruction can hide behind either of two sets, and the one that hides more counts. Its own issue is hidden only
 * by other pipes than its own. */
typedef struct {
    int own, sets[2];
    bool hides_issue[2];
} Hiding;

static Hiding hiding_of(const Code *code, int32_t row) {
    switch (row < 0 ? CLASS_OTHER : code->rows.items[row].class_id) {
    case CLASS_MATRIX:
        return (Hiding){MATRIX, {VALU, MATRIX}, {false, false}};
    case CLASS_VALU:
        return (Hiding){VALU, {VALU, MATRIX}, {false, true}};
    case CLASS_VMEM:
    case CLASS_FLAT:
    case CLASS_LDS:
        return (Hiding){MEMORY, {MATH, MEMORY}, {true, false}};
    case CLASS_SALU:
    case CLASS_SMEM:
        return (Hiding){SCALAR, {MATH_AND_MEMORY, SCALAR}, {true, false}};
    default:
        return (Hiding){NO_PIPE, {ALL_PIPES, NO_PIPE}, {true, false}};
    }
}

typedef struct {
    Trace *trace;
    Hiding *hidings;              /* by row, then one for lines that code.json lacks */
    WaitRow (*rows)[CAUSE_COUNT]; /* likewise */
    Intervals pipes[PIPE_SETS];
    WaitTracker waits;
} Ledger;

static inline size_t index_of(const Ledger *ledger, const Instruction *instruction) {
    return instruction->row < 0 ? ledger->trace->code.rows.count : (size_t)instruction->row;
}

static bool feed_pipes(Ledger *ledger, const TracedWave *traced) {
    bool ok = true;
    for (size_t i = 0; ok && i < traced->instruction_count; i++) {
        const Instruction *instruction = &traced->instructions[i];
        int pipe = ledger->hidings[index_of(ledger, instruction)].own;
        int64_t start = instruction->time + instruction->stall, stop = instruction->time + instruction->duration;
        ok = pipe == NO_PIPE ||
             (intervals_add(&ledger->pipes[pipe], start, stop) &&
              (pipe != MATRIX || intervals_add(&ledger->pipes[VALU], start, start + (stop - start) * 3 / 4)));
    }
    return ok;
}

static bool combine_pipes(Intervals *pipes) {
    bool ok = true;
    for (int pipe = MATRIX; ok && pipe <= SCALAR; pipe++)
        ok = intervals_queue(&pipes[pipe]);
    for (int set = MATH; ok && set <= ALL_PIPES; set++)
        ok = intervals_absorb(&pipes[set], &pipes[set == MATH ? MATRIX : set - 1]) &&
             intervals_absorb(&pipes[set], &pipes[VALU + set - MATH]);
    return ok;
}

static bool charge_wave(Ledger *ledger, const TracedWave *traced) {
    Coverage cursors[PIPE_SETS];
    for (int set = 0; set < PIPE_SETS; set++)
        cursors[set] = coverage_from(&ledger->pipes[set], traced->facts.begin);
    wait_tracker_begin_wave(&ledger->waits);
    for (size_t i = 0; i < traced->instruction_count; i++) {
        const Instruction *instruction = &traced->instructions[i];
        if (instruction->row == UNMATCHED_ROW)
            continue;
        size_t index = index_of(ledger, instruction);
        const Hiding *hiding = &ledger->hidings[index];
        int64_t start = instruction->time - instruction->idle, hidden = 0;
        for (int choice = 0; choice < 2 && hiding->sets[choice] != NO_PIPE; choice++) {
            int64_t stop =
                instruction->time + (hiding->hides_issue[choice] ? instruction->duration
                                                                 : min_i64(instruction->stall, instruction->duration));
            Coverage *cursor = &cursors[hiding->sets[choice]];
            int64_t before = stop > start ? coverage_before(cursor, start) : 0;
            hidden = stop > start ? max_i64(hidden, coverage_before(cursor, stop) - before) : hidden;
        }
        WaitRow *row = &ledger->rows[index][wait_tracker_step(&ledger->waits, instruction)];
        cost_add(&row->cost, instruction);
        row->hidden += hidden;
    }
    return !ledger->waits.failed;
}

typedef bool WaveTaker(Ledger *ledger, const TracedWave *traced);

static bool take_waves(Ledger *ledger, WaveStream *stream, size_t count, WaveTaker *take, sqtt_error *err) {
    TracedWave traced;
    for (size_t i = 0; i < count; i++)
        if (waves_next(stream, &traced, err) != STEP_MORE || !(take(ledger, &traced) || fail_memory(err)))
            return false;
    return true;
}

/* Each SIMD's files are read twice, so that only its pipes need be in memory, and not its instructions. */
static bool fill_ledger(Ledger *ledger, WaveStream *ahead, WaveStream *behind, sqtt_error *err) {
    const WaveList *waves = &ahead->waves;
    for (size_t first = 0, end = 0; first < waves->count; first = end) {
        while (end < waves->count && share_a_simd(waves->items[first], waves->items[end]))
            end++;
        for (int set = 0; set < PIPE_SETS; set++)
            ledger->pipes[set].count = 0;
        if (!take_waves(ledger, ahead, end - first, feed_pipes, err) ||
            !(combine_pipes(ledger->pipes) || fail_memory(err)) ||
            !take_waves(ledger, behind, end - first, charge_wave, err))
            return false;
    }
    return true;
}

static bool write_rows(const Ledger *ledger, Table *table, sqtt_error *err) {
    const Trace *trace = ledger->trace;
    for (size_t i = 0; i <= trace->code.rows.count; i++) {
        for (int cause = 0; cause < CAUSE_COUNT; cause++) {
            WaitRow row = ledger->rows[i][cause];
            if (!row.cost.hits)
                continue;
            row.code = i < trace->code.rows.count ? &trace->code.rows.items[i] : NULL;
            row.domain = trace->domain->name;
            row.cycles = row.cost.latency + row.cost.idle;
            row.exposed = row.cycles - row.hidden;
            if (trace_is_v2(trace))
                row.cost.stall = row.hidden = row.exposed = MISSING;
            if (!((row.cause = intern_string(table->context, CAUSE_NAMES[cause])) || fail_memory(err)) ||
                !table_append_structs(table, &WAIT_LAYOUT, &row, 1, err))
                return false;
        }
    }
    return true;
}

static bool add_waits(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    size_t count = trace->code.rows.count + 1;
    Ledger ledger = {.trace = trace, .hidings = new_array(Hiding, count), .rows = calloc(count, sizeof *ledger.rows)};
    for (size_t i = 0; ledger.hidings && i < count; i++)
        ledger.hidings[i] = hiding_of(&trace->code, i + 1 < count ? (int32_t)i : NO_ROW);
    Selection selection = selection_of(options);
    WaveStream ahead = {0}, behind = {0};
    bool ok = ((ledger.hidings && ledger.rows && wait_tracker_start(&ledger.waits, trace)) || fail_memory(err)) &&
              waves_open(&ahead, trace, &selection, WITH_INSTRUCTIONS, err) &&
              waves_open(&behind, trace, &selection, WITH_INSTRUCTIONS, err) &&
              fill_ledger(&ledger, &ahead, &behind, err) && write_rows(&ledger, table, err);
    if (behind.lacks_some)
        mark_sums_partial(table);
    waves_close(&ahead);
    waves_close(&behind);
    wait_tracker_free(&ledger.waits);
    for (int set = 0; set < PIPE_SETS; set++)
        vec_free(&ledger.pipes[set]);
    free(ledger.hidings);
    free((void *)ledger.rows);
    return ok;
}

Table *query_waits(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &WAIT_LAYOUT, add_waits, err);
}
