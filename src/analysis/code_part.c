#include "analysis/code_part.h"

typedef struct {
    bool is_whole, are_all;
} Request;

static size_t end_of_function(const Code *code, size_t row) {
    const CodeRow *rows = code->rows.items;
    while (++row < code->rows.count && rows[row].function == rows[row - 1].function)
        continue;
    return row;
}

/* Whether the row at `end` comes next in memory, and no later than `address`. */
static bool goes_on_to(const Code *code, size_t end, int64_t address) {
    const CodeRow *next = code->rows.items + end;
    return end < code->rows.count && next->code_object == next[-1].code_object && next->address > next[-1].address &&
           next->address <= address;
}

/* In assembly a label can pass for a function. So this adds those that the rows may branch to or run on into. */
static size_t end_of_reach(const Code *code, size_t first, size_t end) {
    bool has_ending = false;
    for (size_t i = first; i < end; i++) {
        const CodeRow *row = &code->rows.items[i];
        has_ending = ends_wave(row) || (has_ending && row->function == row[-1].function);
        bool has_target = row->operands.is_branch && row->address != MISSING && row->address <= MAX_CYCLE;
        while (has_target && goes_on_to(code, end, branch_target(&row->operands, row->address)))
            end = end_of_function(code, end);
        if (i + 1 == end && !has_ending && row->facts.class_id != CLASS_BRANCH && goes_on_to(code, end, INT64_MAX))
            end = end_of_function(code, end);
    }
    return end;
}

/* False if memory ran out. */
static bool narrow(CodePart *part, const Code *code, const Costs *costs) {
    size_t first = SIZE_MAX, last = 0;
    if (!(part->has_run = new_array(bool, code->functions.count + 1)))
        return false;
    for (size_t i = 0; i < code->rows.count; i++) {
        if (costs->rows[i].hits > 0) {
            part->has_run[code->rows.items[i].function + 1] = true;
            first = min_size(first, last = i);
        }
    }
    if (first == SIZE_MAX || part->has_run[0] || costs->rows[code->rows.count].hits > 0) {
        free(part->has_run);
        part->has_run = NULL;
        return true;
    }
    while (first && code->rows.items[first - 1].function == code->rows.items[first].function)
        first--;
    part->first = first;
    part->code.rows.items += first;
    part->code.rows.count = end_of_reach(code, first, end_of_function(code, last)) - first;
    part->code.traits += first;
    part->base.bytes = code->functions.count;
    return true;
}

static bool compute(Trace *trace, const WaveList *waves, const void *data, void *result, sqtt_error *err) {
    const Request *request = data;
    CodePart *part = result;
    part->code = trace->code;
    if (request->is_whole || trace->code.functions.count < 2)
        return true;
    const Costs *costs = costs_of(trace, waves, &(CostPlan){.may_take_totals = request->are_all}, err);
    bool ok = costs && (narrow(part, &trace->code, costs) || fail_memory(err));
    result_release(costs);
    return ok;
}

static void describe(const void *request, Buffer *question) {
    buffer_add(question, request, sizeof(Request));
}

static void free_part(Result *result) {
    free(((CodePart *)result)->has_run);
}

const CodePart *code_part_of(Trace *trace, const WaveList *waves, bool are_all, sqtt_error *err) {
    static const Analysis analysis = {sizeof(CodePart), describe, compute, free_part};
    return analyse(&analysis, trace, waves ? waves : &(WaveList){0}, &(Request){!waves, are_all}, err);
}
