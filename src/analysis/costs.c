#include "analysis/costs.h"

#include "trace/wave_stream.h"

/* A choice of kernel that every wave passes leaves the totals as they are. */
static bool takes_every_wave(Trace *trace, const Selection *selection) {
    const Capture *capture = trace->capture;
    if (selection_is_by_place(selection, capture))
        return false;
    if (!capture->options.kernel && !conditions_mention(&selection->conditions, "kernel"))
        return true;
    for (size_t i = 0; i < trace->waves.count; i++) {
        Wave *wave = &trace->waves.items[i];
        if ((wave->file || !trace->manifest.waves.count) && selection_takes_wave(selection, trace, wave) != STEP_MORE)
            return false;
    }
    return trace->waves.count > 0;
}

/* `seen` counts this wave's executions of each row, and is NULL if that is not needed. */
static void add_wave(Costs *costs, size_t row_count, const TracedWave *traced, CostScope scope, int64_t *seen) {
    for (size_t i = 0; seen && i < traced->instruction_count; i++)
        seen[traced->instructions[i].row < 0 ? row_count : (size_t)traced->instructions[i].row] = 0;
    for (size_t i = 0; i < traced->instruction_count; i++) {
        const Instruction *instruction = &traced->instructions[i];
        size_t row = instruction->row < 0 ? row_count : (size_t)instruction->row;
        if (instruction->row != UNMATCHED_ROW && (!seen || seen[row]++ == scope.occurrence) &&
            (!scope.is_timed || (instruction->time >= scope.from && instruction->time <= scope.to)))
            cost_add(&costs->rows[row], instruction);
    }
    costs->is_known |= traced->is_read;
}

static bool add_wave_files(Trace *trace, const Selection *selection, CostScope scope, Costs *costs, sqtt_error *err) {
    int64_t *seen = NULL;
    if (scope.is_one_occurrence && !(seen = new_array(int64_t, trace->code.rows.count + 1)))
        return fail_memory(err);
    WaveStream stream;
    Step step = waves_open(&stream, trace, selection, WITH_INSTRUCTIONS, err) ? STEP_MORE : STEP_FAILED;
    for (TracedWave traced; step == STEP_MORE && (step = waves_next(&stream, &traced, err)) == STEP_MORE;)
        add_wave(costs, trace->code.rows.count, &traced, scope, seen);
    costs->is_partial = stream.lacks_some;
    waves_close(&stream);
    free(seen);
    return step == STEP_END;
}

bool costs_compute(Trace *trace, const Selection *selection, CostScope scope, Costs *costs, sqtt_error *err) {
    const Code *code = &trace->code;
    *costs = (Costs){.rows = new_array(Cost, code->rows.count + 1)};
    if (!costs->rows)
        return fail_memory(err);
    if (code->has_all_totals && trace->manifest.thread_trace && !scope.is_timed && !scope.is_one_occurrence &&
        takes_every_wave(trace, selection)) {
        for (size_t i = 0; i < code->rows.count; i++) {
            costs->rows[i] = code->rows.items[i].cost;
            /* When no wave was traced, the profiler lists the code with totals of zero. */
            costs->is_known |= costs->rows[i].hits > 0;
        }
    }
    if (!costs->is_known && !add_wave_files(trace, selection, scope, costs, err))
        return false;
    for (size_t i = 0; i <= code->rows.count; i++) {
        if (!costs->is_known)
            costs->rows[i] = MISSING_COST;
        else if (trace_is_v2(trace))
            costs->rows[i].stall = MISSING;
    }
    return true;
}
