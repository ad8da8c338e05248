#include "analysis/loops.h"

#include "analysis/parts.h"

/* One wave's way through a loop. The costs are its running cost at those moments. */
typedef struct {
    int64_t at_first_entry, at_last_entry, at_last_exit;
    bool is_entered;
    int32_t entered_before; /* the loop that the wave first entered before this one; or NO_LOOP */
} Passage;

/* The whole, and each part. */
typedef struct {
    const Trace *trace;
    const Flow *flow;
    LoopCost *costs;
    Passage *passages;
    int64_t whole;
} Sharing;

static void leave_loops(Sharing *sharing, int32_t current, int32_t kept, int64_t cost) {
    for (; current != kept && current != NO_LOOP; current = sharing->flow->loops.items[current].parent) {
        sharing->costs[current].inside += cost - sharing->passages[current].at_last_entry;
        sharing->passages[current].at_last_exit = cost;
    }
}

static void pass_header(Sharing *sharing, int32_t loop, bool enters, int64_t cost, int32_t *last_entered) {
    Passage *passage = &sharing->passages[loop];
    sharing->costs[loop].iterations++;
    if (enters) {
        sharing->costs[loop].entries++;
        passage->at_last_entry = cost;
    }
    if (!passage->is_entered) {
        passage->is_entered = true;
        passage->at_first_entry = cost;
        passage->entered_before = *last_entered;
        *last_entered = loop;
    }
}

static bool share_out(void *data, const TracedWave *traced) {
    Sharing *sharing = data;
    const Flow *flow = sharing->flow;
    int32_t current = NO_LOOP, last_entered = NO_LOOP;
    int64_t cost = 0;
    InstructionWalk walk = traced->instructions;
    for (Instruction instruction;;) {
        while (next_unmarked(&walk, &instruction, flow->is_boundary, true))
            cost += instruction_cycles(&instruction);
        if (!next_execution(&walk, &instruction))
            break;
        int32_t index = flow_site(flow, &instruction);
        if (index < 0)
            continue;
        const Site *site = &flow->sites.items[index];
        if (site->is_header || site->loop != current) {
            int32_t kept = loop_kept(flow, current, site);
            leave_loops(sharing, current, kept, cost);
            current = site->loop;
            if (site->is_header)
                pass_header(sharing, current, kept != current, cost, &last_entered);
        }
        cost += instruction_cycles(&instruction);
    }
    leave_loops(sharing, current, NO_LOOP, cost);
    for (int32_t i = last_entered; i != NO_LOOP; i = sharing->passages[i].entered_before) {
        sharing->costs[i].before += sharing->passages[i].at_first_entry;
        sharing->costs[i].after += cost - sharing->passages[i].at_last_exit;
        sharing->passages[i].is_entered = false;
    }
    sharing->whole += cost;
    return true;
}

static bool share_part(const void *shared, const WaveList *waves, void *scratch, void *part, sqtt_error *err) {
    const Sharing *whole = shared;
    Sharing *sharing = part;
    size_t count = whole->flow->loops.count;
    if (!sharing->flow)
        *sharing = (Sharing){whole->trace, whole->flow, new_array(LoopCost, count), new_array(Passage, count), 0};
    if (!sharing->costs || !sharing->passages)
        return fail_memory(err);
    return waves_read(whole->trace, waves, scratch, share_out, sharing, err);
}

/* Leaves the part empty. */
static bool merge_part(void *shared, const WaveList *waves, void *data, sqtt_error *err) {
    Sharing *whole = shared, *part = data;
    (void)waves, (void)err;
    for (size_t i = 0; i < whole->flow->loops.count; i++) {
        LoopCost *sum = &whole->costs[i], own = part->costs[i];
        *sum = (LoopCost){sum->entries + own.entries, sum->iterations + own.iterations, sum->before + own.before,
                          sum->inside + own.inside,   sum->after + own.after,           0};
        part->costs[i] = (LoopCost){0};
    }
    whole->whole += part->whole;
    part->whole = 0;
    return true;
}

static void free_part(void *part) {
    free(((Sharing *)part)->costs);
    free(((Sharing *)part)->passages);
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    static const PartWork work = {sizeof(WaveScratch), sizeof(Sharing),   share_part,
                                  merge_part,          wave_scratch_free, free_part};
    const Flow *flow = request;
    LoopCosts *costs = result;
    size_t count = flow->loops.count;
    costs->base.bytes = count * sizeof(LoopCost);
    if (!(costs->loops = new_array(LoopCost, count)))
        return fail_memory(err);
    Sharing sharing = {trace, flow, costs->loops, NULL, 0};
    bool ok = waves_store(trace, waves, &costs->base.is_partial, err) &&
              run_parts(trace, waves, part_of_some_waves, &work, &sharing, false, err);
    for (LoopCost *loop = costs->loops; loop < costs->loops + count; loop++)
        loop->elsewhere = sharing.whole - loop->before - loop->inside - loop->after;
    return ok;
}

static void describe(const void *flow, Buffer *question) {
    describe_result(flow, question);
}

static void free_costs(Result *result) {
    free(((LoopCosts *)result)->loops);
}

const LoopCosts *loop_costs_of(Trace *trace, const WaveList *waves, const Flow *flow, sqtt_error *err) {
    static const Analysis analysis = {sizeof(LoopCosts), describe, compute, free_costs};
    return analyse(&analysis, trace, waves, flow, err);
}

/* Ends iterations until the wave is in only `depth` loops. */
static bool end_iterations(Iterations *iterations, size_t depth, int64_t time) {
    while (iterations->running.count > depth) {
        Iteration ended = iterations->running.items[--iterations->running.count];
        ended.cycles = max_i64(0, time - ended.start);
        if (!vec_push(&iterations->ended, ended))
            return false;
    }
    return true;
}

static bool begin_iteration(Iterations *iterations, Iteration next, bool repeats) {
    if (repeats && iterations->running.count) {
        next.iteration = vec_last(&iterations->running)->iteration + 1;
        if (!end_iterations(iterations, iterations->running.count - 1, next.start))
            return false;
    }
    return vec_push(&iterations->running, next);
}

bool iterations_time(Iterations *iterations, const Flow *flow, const TracedWave *traced) {
    int32_t current = NO_LOOP;
    int64_t reached = 0;
    iterations->running.count = iterations->ended.count = 0;
    InstructionWalk walk = traced->instructions;
    for (Instruction instruction; next_execution(&walk, &instruction);) {
        int32_t index = flow_site(flow, &instruction);
        if (index < 0)
            continue;
        const Site *site = &flow->sites.items[index];
        reached = max_i64(reached, instruction.time + instruction.duration);
        if (LIKELY(!site->is_header && site->loop == current))
            continue;
        int32_t kept = loop_kept(flow, current, site);
        if (!end_iterations(iterations, kept == NO_LOOP ? 0 : (size_t)flow->loops.items[kept].depth + 1,
                            instruction.time))
            return false;
        current = site->loop;
        if (site->is_header &&
            !begin_iteration(iterations,
                             (Iteration){traced->wave, &flow->loops.items[current], .start = instruction.time},
                             kept == current))
            return false;
    }
    return end_iterations(iterations, 0, reached);
}

void iterations_free(Iterations *iterations) {
    vec_free(&iterations->running);
    vec_free(&iterations->ended);
}
