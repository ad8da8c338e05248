#include "analysis/costs.h"

typedef struct {
    CostScope scope;
    bool takes_totals;
} Request;

typedef struct {
    Costs *costs;
    size_t row_count;
    CostScope scope;
    int64_t *seen; /* this wave's executions of each row; NULL unless one occurrence is wanted */
} Adding;

static inline size_t index_of(const Instruction *instruction, size_t row_count) {
    return instruction->row < 0 ? row_count : (size_t)instruction->row;
}

static bool add_wave(void *data, const TracedWave *traced) {
    const Adding adding = *(Adding *)data;
    Cost *rows = adding.costs->rows;
    Instruction instruction;
    for (InstructionWalk walk = traced->instructions; adding.seen && next_instruction(&walk, &instruction);)
        adding.seen[index_of(&instruction, adding.row_count)] = 0;
    for (InstructionWalk walk = traced->instructions; next_instruction(&walk, &instruction);) {
        size_t row = index_of(&instruction, adding.row_count);
        if (instruction.row == UNMATCHED_ROW ||
            (adding.seen && (adding.seen[row] += !instruction.continues) - 1 != adding.scope.occurrence))
            continue;
        if (!adding.scope.is_timed || (instruction.time >= adding.scope.from && instruction.time <= adding.scope.to))
            cost_add(&rows[row], &instruction);
    }
    adding.costs->is_known |= traced->is_read;
    return true;
}

static bool add_waves(Trace *trace, const WaveList *waves, CostScope scope, Costs *costs, sqtt_error *err) {
    Adding adding = {costs, trace->code.rows.count, scope, NULL};
    if (scope.is_one_occurrence && !(adding.seen = new_array(int64_t, adding.row_count + 1)))
        return fail_memory(err);
    bool ok = waves_visit(trace, waves, 0, add_wave, &adding, &costs->base.is_partial, err);
    free(adding.seen);
    return ok;
}

static bool any_is_absent(const WaveList *waves) {
    for (size_t i = 0; i < waves->count; i++)
        if (!waves->items[i]->is_traced)
            return true;
    return false;
}

static bool compute(Trace *trace, const WaveList *waves, const void *asked, void *result, sqtt_error *err) {
    const Request *request = asked;
    const Code *code = &trace->code;
    Costs *costs = result;
    costs->base.bytes = code->rows.count * sizeof(Cost);
    if (!(costs->rows = new_array(Cost, code->rows.count + 1)))
        return fail_memory(err);
    for (size_t i = 0; request->takes_totals && i < code->rows.count; i++) {
        costs->rows[i] = code->rows.items[i].cost;
        /* When no wave was traced, the profiler lists the code with totals of zero. */
        costs->is_known |= costs->rows[i].hits > 0;
    }
    costs->base.is_partial |= request->takes_totals && !code->has_all_totals;
    /* The totals do not say what overlaps. */
    if (costs->is_known && trace_is_rdna(trace) && waves->count && !any_is_absent(waves)) {
        memset(costs->rows, 0, code->rows.count * sizeof(Cost));
        costs->is_known = false;
    }
    if (!costs->is_known && !add_waves(trace, waves, request->scope, costs, err))
        return false;
    for (size_t i = 0; i <= code->rows.count; i++) {
        if (!costs->is_known)
            costs->rows[i] = MISSING_COST;
        else if (!trace->index.has.stalls)
            costs->rows[i].stall = MISSING;
    }
    return true;
}

static void describe(const void *asked, Buffer *question) {
    const Request *request = asked;
    CostScope scope = request->scope;
    const int64_t parts[] = {request->takes_totals, scope.is_timed ? scope.from : MISSING,
                             scope.is_timed ? scope.to : MISSING, scope.is_one_occurrence ? scope.occurrence : MISSING};
    buffer_add(question, parts, sizeof parts);
}

static void free_costs(Result *result) {
    free(((Costs *)result)->rows);
}

const Costs *costs_of(Trace *trace, const WaveList *waves, bool is_every_wave, CostScope scope, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Costs), describe, compute, free_costs};
    bool has_totals = (trace->code.has_all_totals || trace->index.has.only_totals) && trace->index.has.thread_trace;
    Request request = {scope, is_every_wave && has_totals && !scope.is_timed && !scope.is_one_occurrence};
    return analyse(&analysis, trace, waves, &request, err);
}
