#include "analysis/waits.h"

#include "base/intervals.h"

/* When each kind of unit was issuing; then unions of those. */
enum { MATRIX, VALU, MEMORY, SCALAR, MATH, MATH_AND_MEMORY, ALL_PIPES, PIPE_SETS, NO_PIPE = PIPE_SETS };

/* An instruction can hide behind either of two sets, and the one that hides more counts. Its own issue is hidden only
 * by other pipes than its own. */
typedef struct {
    uint8_t own, sets[2];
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
    size_t row_count;
    Hiding *hidings;                  /* by row, then one for lines that the code lacks */
    uint32_t (*numbers)[CAUSE_COUNT]; /* likewise: positions in `costs`, from 1 */
    WaitCosts *costs;
    Intervals pipes[PIPE_SETS];
    WaitTracker waits;
    WaveList on_simd;
} Charging;

static inline size_t index_of(size_t row_count, const Instruction *instruction) {
    return instruction->row < 0 ? row_count : (size_t)instruction->row;
}

static bool feed_pipes(void *data, const TracedWave *traced) {
    Charging *charging = data;
    InstructionWalk walk = traced->instructions;
    for (Instruction instruction; next_instruction(&walk, &instruction);) {
        int pipe = charging->hidings[index_of(charging->row_count, &instruction)].own;
        int64_t start = instruction.time + instruction.stall, stop = instruction.time + instruction.duration;
        if (pipe != NO_PIPE && !intervals_add(&charging->pipes[pipe], start, stop))
            return false;
        if (pipe == MATRIX && !intervals_add(&charging->pipes[VALU], start, start + (stop - start) * 3 / 4))
            return false;
    }
    return true;
}

static bool combine_pipes(Intervals *pipes) {
    for (int pipe = MATRIX; pipe <= SCALAR; pipe++)
        if (!intervals_queue(&pipes[pipe]))
            return false;
    return intervals_union(&pipes[MATH], &pipes[MATRIX], &pipes[VALU]) &&
           intervals_union(&pipes[MATH_AND_MEMORY], &pipes[MATH], &pipes[MEMORY]) &&
           intervals_union(&pipes[ALL_PIPES], &pipes[MATH_AND_MEMORY], &pipes[SCALAR]);
}

static inline int64_t hidden_part(const Instruction *instruction, const Hiding *hiding, Coverage *cursors) {
    int64_t start = instruction->time - instruction->idle, hidden = 0;
    int64_t issue = instruction->time + min_i64(instruction->stall, instruction->duration);
    for (int choice = 0; choice < 2 && hiding->sets[choice] != NO_PIPE; choice++) {
        int64_t stop = hiding->hides_issue[choice] ? instruction->time + instruction->duration : issue;
        if (stop > start)
            hidden = max_i64(hidden, coverage_between(&cursors[hiding->sets[choice]], start, stop));
    }
    return hidden;
}

static bool charge_wave(void *data, const TracedWave *traced) {
    Charging *charging = data;
    WaitCosts *costs = charging->costs;
    Coverage cursors[PIPE_SETS];
    for (int set = 0; set < PIPE_SETS; set++)
        cursors[set] = coverage_from(&charging->pipes[set], traced->facts.begin);
    wait_tracker_begin_wave(&charging->waits);
    InstructionWalk walk = traced->instructions;
    for (Instruction instruction; next_instruction(&walk, &instruction);) {
        if (instruction.row == UNMATCHED_ROW)
            continue;
        size_t index = index_of(charging->row_count, &instruction);
        Cause cause = wait_tracker_step(&charging->waits, &instruction);
        uint32_t *number = &charging->numbers[index][cause];
        if (UNLIKELY(!*number)) {
            if (!vec_push(&costs->rows, (WaitCost){instruction.row < 0 ? NULL : &walk.rows[index], .cause = cause}))
                return false;
            *number = (uint32_t)costs->rows.count;
        }
        WaitCost *row = &costs->rows.items[*number - 1];
        cost_add(&row->cost, &instruction);
        row->hidden += hidden_part(&instruction, &charging->hidings[index], cursors);
    }
    return !charging->waits.failed;
}

static bool list_simd(const Trace *trace, Wave *any, WaveList *list) {
    Wave *wave = any, *end = trace->waves.items + trace->waves.count;
    while (wave > trace->waves.items && share_a_simd(wave - 1, any))
        wave--;
    for (list->count = 0; wave < end && share_a_simd(wave, any); wave++)
        if (wave->id != NO_WAVE_ID && !vec_push(list, wave))
            return false;
    return true;
}

/* A SIMD's waves are walked twice, so that only its pipes need be at hand, and not its instructions. */
static bool charge_simd(Charging *charging, Trace *trace, const WaveList *charged, sqtt_error *err) {
    bool *is_partial = &charging->costs->base.is_partial;
    for (int set = 0; set < PIPE_SETS; set++)
        charging->pipes[set].count = 0;
    if (!list_simd(trace, charged->items[0], &charging->on_simd))
        return fail_memory(err);
    if (!waves_visit(trace, &charging->on_simd, WAVES_READ_AGAIN, feed_pipes, charging, is_partial, err))
        return false;
    if (!combine_pipes(charging->pipes))
        return fail_memory(err);
    return waves_visit(trace, charged, 0, charge_wave, charging, is_partial, err);
}

static bool charge_all(Charging *charging, Trace *trace, const WaveList *waves, sqtt_error *err) {
    size_t count = charging->row_count;
    charging->hidings = new_array(Hiding, count + 1);
    charging->numbers = calloc(count + 1, sizeof *charging->numbers);
    if (!charging->hidings || !charging->numbers || !wait_tracker_start(&charging->waits, trace))
        return fail_memory(err);
    for (size_t i = 0; i <= count; i++)
        charging->hidings[i] = hiding_of(&trace->code, i < count ? (int32_t)i : NO_ROW);
    for (size_t first = 0; first < waves->count;) {
        WaveList charged = {.items = waves->items + first, .count = count_on_simd(waves, first)};
        if (!charge_simd(charging, trace, &charged, err))
            return false;
        first += charged.count;
    }
    return true;
}

static int by_row_and_cause(const void *left, const void *right) {
    const WaitCost *a = left, *b = right;
    if (a->code == b->code)
        return (int)a->cause - (int)b->cause;
    return !a->code || (b->code && a->code > b->code) ? 1 : -1;
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    (void)request;
    WaitCosts *costs = result;
    Charging charging = {.row_count = trace->code.rows.count, .costs = costs};
    bool ok = charge_all(&charging, trace, waves, err);
    vec_sort(&costs->rows, by_row_and_cause);
    for (size_t i = 0; !trace->index.has.stalls && i < costs->rows.count; i++)
        costs->rows.items[i].cost.stall = costs->rows.items[i].hidden = MISSING;
    costs->base.bytes = costs->rows.capacity * sizeof(WaitCost);
    wait_tracker_free(&charging.waits);
    for (int set = 0; set < PIPE_SETS; set++)
        vec_free(&charging.pipes[set]);
    vec_free(&charging.on_simd);
    free(charging.hidings);
    free((void *)charging.numbers);
    return ok;
}

static void free_costs(Result *result) {
    vec_free(&((WaitCosts *)result)->rows);
}

const WaitCosts *wait_costs_of(Trace *trace, const WaveList *waves, sqtt_error *err) {
    static const Analysis analysis = {sizeof(WaitCosts), NULL, compute, free_costs};
    return analyse(&analysis, trace, waves, NULL, err);
}
