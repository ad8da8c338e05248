#include "analysis/waits.h"

#include "analysis/parts.h"
#include "analysis/wait_counters.h"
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

#define BEHIND_MEMORY \
    { \
        MEMORY, {ON_MATH, ON_MEMORY}, { \
            true, false \
        } \
    }
#define BEHIND_SCALAR \
    { \
        SCALAR, {ON_MATH | ON_MEMORY, ON_SCALAR}, { \
            true, false \
        } \
    }

/* By class. All from CLASS_BRANCH on are alike. */
static const Hiding HIDINGS[CLASS_BRANCH + 1] = {
    [CLASS_MATRIX] = {MATRIX, {ON_VALU, ON_MATRIX}, {false, false}},
    [CLASS_VALU] = {VALU, {ON_VALU, ON_MATRIX}, {false, true}},
    [CLASS_SALU] = BEHIND_SCALAR,
    [CLASS_SMEM] = BEHIND_SCALAR,
    [CLASS_VMEM] = BEHIND_MEMORY,
    [CLASS_FLAT] = BEHIND_MEMORY,
    [CLASS_LDS] = BEHIND_MEMORY,
    [CLASS_BRANCH] = {NO_PIPE, {ON_MATH | ON_MEMORY | ON_SCALAR, 0}, {true, false}},
};

static inline const Hiding *hiding_of(const CodeRow *rows, int32_t row) {
    return &HIDINGS[row < 0 || rows[row].facts.class_id > CLASS_BRANCH ? CLASS_BRANCH : rows[row].facts.class_id];
}

typedef struct {
    const Trace *trace;
    CostSums sums;
} Whole;

typedef struct {
    WaveScratch scratch;
    WaveList on_simd;
    Intervals pipes[PIPE_COUNT];
    Overlay issuing;
    WaitTracker waits;
    CostSums *sums;
    int32_t unlisted; /* the site of lines that the code lacks */
} Worker;

static bool feed_pipes(void *data, const TracedWave *traced) {
    Worker *worker = data;
    InstructionWalk walk = traced->instructions;
    for (Instruction instruction; next_instruction(&walk, &instruction);) {
        int pipe = hiding_of(walk.rows, instruction.row)->own;
        int64_t start = instruction.time + instruction.stall, stop = instruction.time + instruction.duration;
        if (pipe != NO_PIPE && !intervals_add(&worker->pipes[pipe], start, stop))
            return false;
        if (pipe == MATRIX && !intervals_add(&worker->pipes[VALU], start, start + (stop - start) * 3 / 4))
            return false;
    }
    return true;
}

static bool combine_pipes(Worker *worker) {
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
        if (!intervals_queue(&worker->pipes[pipe]))
            return false;
    return overlay_build(&worker->issuing, worker->pipes, PIPE_COUNT);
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

static bool add_wave(void *data, const TracedWave *traced) {
    Worker *worker = data;
    const Overlay issuing = worker->issuing;
    size_t piece = overlay_find(&issuing, traced->facts.begin);
    int64_t last_stall = 0;
    InstructionWalk walk = traced->instructions;
    wait_tracker_begin_wave(&worker->waits, walk.rows);
    for (Instruction at; next_instruction(&walk, &at);) {
        if (at.row == UNMATCHED_ROW)
            continue;
        Cause cause = wait_tracker_cause(&worker->waits, at.row);
        CostEntry *entry = cost_entry(worker->sums, 0, at.row < 0 ? worker->unlisted : at.row, cause);
        if (!entry)
            return false;
        Instruction states = at;
        make_states(&states, walk.rows);
        /* The stall of a barrier's first of two rows passes before the wave arrives. */
        int64_t before_arrival = UNLIKELY(at.continues) ? last_stall : 0;
        last_stall = min_i64(at.stall, at.duration);
        at.stall = states.stall - before_arrival;
        cost_add(&entry->cost, &at);
        entry->hidden += hidden_part(&states, hiding_of(walk.rows, at.row), &issuing, &piece);
    }
    return !worker->waits.failed;
}

/* A SIMD's waves are walked twice, so that only its pipes need be at hand, and not its instructions. */
static bool add_simd(const void *shared, const WaveList *waves, void *own, void *part, sqtt_error *err) {
    const Trace *trace = ((const Whole *)shared)->trace;
    Worker *worker = own;
    worker->sums = part;
    worker->unlisted = (int32_t)trace->code.rows.count;
    overlay_free(&worker->issuing);
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
        worker->pipes[pipe].count = 0;
    if (!cost_sums_start(part, trace->code.rows.count + 1) ||
        !list_neighbours(trace, waves, share_a_simd, &worker->on_simd))
        return fail_memory(err);
    if (!waves_read(trace, &worker->on_simd, &worker->scratch, feed_pipes, worker, err))
        return false;
    if (!combine_pipes(worker))
        return fail_memory(err);
    return waves_read(trace, waves, &worker->scratch, add_wave, worker, err);
}

static bool merge_simd(void *shared, const WaveList *waves, void *part, sqtt_error *err) {
    (void)waves;
    return cost_sums_absorb(&((Whole *)shared)->sums, part) || fail_memory(err);
}

static void free_worker(void *own) {
    Worker *worker = own;
    wave_scratch_free(&worker->scratch);
    wait_tracker_free(&worker->waits);
    for (int pipe = 0; pipe < PIPE_COUNT; pipe++)
        vec_free(&worker->pipes[pipe]);
    overlay_free(&worker->issuing);
    vec_free(&worker->on_simd);
}

static void free_part(void *part) {
    cost_sums_free(part);
}

static int by_site_and_cause(const void *left, const void *right) {
    const CostEntry *a = left, *b = right;
    return a->site != b->site ? compare_i64(a->site, b->site) : compare_i64(a->cause, b->cause);
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    static const PartWork work = {sizeof(Worker), sizeof(CostSums), add_simd, merge_simd, free_worker, free_part};
    (void)request;
    WaitCosts *costs = result;
    Whole whole = {.trace = trace};
    WaveList around = {0};
    bool ok = (cost_sums_start(&whole.sums, trace->code.rows.count + 1) &&
               list_neighbours(trace, waves, share_a_simd, &around)) ||
              fail_memory(err);
    ok = ok && waves_store(trace, &around, &costs->base.is_partial, err) &&
         run_parts(trace, waves, part_of_simd, &work, &whole, false, err);
    costs->entries = whole.sums.entries;
    whole.sums.entries = (CostEntries){0};
    vec_sort(&costs->entries, by_site_and_cause);
    for (size_t i = 0; !trace->index.has.stalls && i < costs->entries.count; i++)
        costs->entries.items[i].cost.stall = costs->entries.items[i].hidden = MISSING;
    costs->base.bytes = costs->entries.capacity * sizeof(CostEntry);
    cost_sums_free(&whole.sums);
    vec_free(&around);
    return ok;
}

static void free_costs(Result *result) {
    vec_free(&((WaitCosts *)result)->entries);
}

const WaitCosts *wait_costs_of(Trace *trace, const WaveList *waves, sqtt_error *err) {
    static const Analysis analysis = {sizeof(WaitCosts), NULL, compute, free_costs};
    return analyse(&analysis, trace, waves, NULL, err);
}
