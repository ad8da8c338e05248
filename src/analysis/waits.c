#include "analysis/waits.h"

#include "base/overlay.h"

/* The kinds of unit that can be issuing. */
enum { MATRIX, VALU, MEMORY, SCALAR, PIPE_COUNT, NO_PIPE = PIPE_COUNT };

/* Sets of those, with a bit for each. */
enum {
    ON_MATRIX = 1 << MATRIX,
    ON_VALU = 1 << VALU,
    ON_MEMORY = 1 << MEMORY,
    ON_SCALAR = 1 << SCALAR,
    ON_MATH = ON_MATRIX | ON_VALU
};

/* An instruction can hide behind either of two sets, and the one that hides more counts. Its own issue is hidden only
 * by other pipes than its own. */
typedef struct {
    uint8_t own, sets[2];
    bool hides_issue[2];
} Hiding;

static Hiding hiding_of(const Code *code, int32_t row) {
    switch (row < 0 ? CLASS_OTHER : code->rows.items[row].class_id) {
    case CLASS_MATRIX:
        return (Hiding){MATRIX, {ON_VALU, ON_MATRIX}, {false, false}};
    case CLASS_VALU:
        return (Hiding){VALU, {ON_VALU, ON_MATRIX}, {false, true}};
    case CLASS_VMEM:
    case CLASS_FLAT:
    case CLASS_LDS:
        return (Hiding){MEMORY, {ON_MATH, ON_MEMORY}, {true, false}};
    case CLASS_SALU:
    case CLASS_SMEM:
        return (Hiding){SCALAR, {ON_MATH | ON_MEMORY, ON_SCALAR}, {true, false}};
    default:
        return (Hiding){NO_PIPE, {ON_MATH | ON_MEMORY | ON_SCALAR, 0}, {true, false}};
    }
}

typedef struct {
    size_t row_count;
    Hiding *hidings;                  /* by row, then one for lines that the code lacks */
    uint32_t (*numbers)[CAUSE_COUNT]; /* likewise: positions in `costs`, from 1 */
    WaitCosts *costs;
    Intervals pipes[PIPE_COUNT];
    Overlay issuing;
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

static bool combine_pipes(Charging *charging) {
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
        if (!intervals_queue(&charging->pipes[pipe]))
            return false;
    return overlay_build(&charging->issuing, charging->pipes, PIPE_COUNT);
}

static inline int64_t hidden_part(const Instruction *instruction, const Hiding *hiding, const Overlay *issuing,
                                  size_t *piece) {
    int64_t start = instruction->time - instruction->idle, hidden = 0;
    int64_t issue = instruction->time + instruction->stall;
    *piece = overlay_move(issuing, *piece, start);
    for (int choice = 0; choice < 2 && hiding->sets[choice]; choice++) {
        int64_t stop = hiding->hides_issue[choice] ? instruction->time + instruction->duration : issue;
        hidden = max_i64(hidden, overlay_cover(issuing, *piece, start, stop, hiding->sets[choice]));
    }
    return hidden;
}

static bool charge_wave(void *data, const TracedWave *traced) {
    Charging *charging = data;
    WaitCosts *costs = charging->costs;
    const Overlay issuing = charging->issuing;
    size_t piece = overlay_find(&issuing, traced->facts.begin);
    int64_t last_stall = 0;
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
        /* The stall of a barrier's first of two rows passes before the wave arrives. */
        if (UNLIKELY(instruction.continues))
            row->blocked -= last_stall;
        last_stall = min_i64(instruction.stall, instruction.duration);
        make_states(&instruction, walk.rows);
        row->blocked += instruction.stall;
        row->hidden += hidden_part(&instruction, &charging->hidings[index], &issuing, &piece);
    }
    return !charging->waits.failed;
}

/* A SIMD's waves are walked twice, so that only its pipes need be at hand, and not its instructions. */
static bool charge_simd(Charging *charging, Trace *trace, const WaveList *charged, sqtt_error *err) {
    bool *is_partial = &charging->costs->base.is_partial;
    overlay_free(&charging->issuing);
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
        charging->pipes[pipe].count = 0;
    if (!list_neighbours(trace, charged, share_a_simd, &charging->on_simd))
        return fail_memory(err);
    if (!waves_visit(trace, &charging->on_simd, WAVES_READ_AGAIN, feed_pipes, charging, is_partial, err))
        return false;
    if (!combine_pipes(charging))
        return fail_memory(err);
    return waves_visit(trace, charged, 0, charge_wave, charging, is_partial, err);
}

static bool charge_all(Charging *charging, Trace *trace, const WaveList *waves, sqtt_error *err) {
    size_t count = charging->row_count;
    charging->hidings = new_array(Hiding, count + 1);
    charging->numbers = calloc(count + 1, sizeof *charging->numbers);
    if (!charging->hidings || !charging->numbers || !wait_tracker_start(&charging->waits, trace, RETIRE_SURELY))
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
        costs->rows.items[i].cost.stall = costs->rows.items[i].blocked = costs->rows.items[i].hidden = MISSING;
    costs->base.bytes = costs->rows.capacity * sizeof(WaitCost);
    wait_tracker_free(&charging.waits);
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
        vec_free(&charging.pipes[pipe]);
    overlay_free(&charging.issuing);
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
