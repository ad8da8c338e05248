#include "analysis/sweep.h"

#include "analysis/parts.h"

static bool prepare(Sweep *sweep, Trace *trace, const WaveList *waves, ScopePlan scopes, bool lists_times,
                    sqtt_error *err) {
    bool *is_selected = new_array(bool, trace->index.waves.count);
    sweep->plan = (SweepPlan){.scopes = &sweep->scopes, .is_selected = is_selected};
    if (!is_selected || !charging_start(&sweep->charging, lists_times) ||
        !list_neighbours(trace, waves, share_a_simd, &sweep->around))
        return fail_memory(err);
    for (size_t i = 0; i < waves->count; i++)
        is_selected[waves->items[i]->id] = true;
    if (!(sweep->plan.units = compute_units_of(trace, waves, err)))
        return false;
    /* A late wave can be on any SIMD of the compute unit. */
    if (!scope_walk_start(&sweep->scopes, trace, &sweep->plan.units->waves, scopes, &sweep->found.scopes, err))
        return false;
    const ComputeUnits *units = sweep->plan.units;
    sweep->found.base.is_partial = sweep->scopes.lacks_records || (units->has_barriers && units->base.is_partial);
    for (size_t i = 0; i < sweep->around.count; i++) {
        const Wave *wave = sweep->around.items[i];
        sweep->found.base.is_partial |=
            wave_lacks_instructions(trace, wave) || trace_find_engine(trace, wave->se)->lost_data;
    }
    return true;
}

void sweep_close(Sweep *sweep) {
    result_release(sweep->plan.units);
    free((void *)sweep->plan.is_selected);
    scope_walk_free(&sweep->scopes);
    vec_free(&sweep->found.scopes.nodes);
    vec_free(&sweep->around);
    charging_free(&sweep->charging);
    simd_sweep_free(&sweep->simd);
    *sweep = (Sweep){0};
}

/* The delays of a compute unit are followed together, so that each late wave is read once more at most. */
static bool end_simd(Sweep *sweep, const WaveList *waves, sqtt_error *err) {
    Wave **end = waves->items + waves->count;
    bool ends_cu = end == sweep->around.items + sweep->around.count || !share_a_cu(end[-1], *end);
    return !ends_cu || charging_follow_barriers(&sweep->charging, &sweep->scopes, err);
}

typedef struct {
    Charging charging;
    bool met_unmatched, met_unknown_matrix;
} SweptSimd;

static bool sweep_simd(const void *shared, const WaveList *waves, void *worker, void *part, sqtt_error *err) {
    SimdSweep *simd = worker;
    SweptSimd *swept = part;
    if (!charging_start(&swept->charging, false) ||
        !simd_sweep_begin(simd, ((const Sweep *)shared)->plan, waves, &swept->charging))
        return fail_memory(err);
    Step step = STEP_MORE;
    while (step == STEP_MORE)
        step = simd_sweep_next(simd, err);
    swept->met_unmatched = simd->met_unmatched;
    swept->met_unknown_matrix = simd->reader.met_unknown_matrix;
    return step == STEP_END;
}

static bool merge_simd(void *shared, const WaveList *waves, void *part, sqtt_error *err) {
    Sweep *sweep = shared;
    const SweptSimd *swept = part;
    sweep->found.base.is_partial |= swept->met_unmatched;
    sweep->found.met_unknown_matrix |= swept->met_unknown_matrix;
    if (!charging_absorb(&sweep->charging, &swept->charging))
        return fail_memory(err);
    return end_simd(sweep, waves, err);
}

static void free_worker(void *worker) {
    simd_sweep_free(worker);
}

static void free_part(void *part) {
    charging_free(&((SweptSimd *)part)->charging);
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    static const PartWork work = {sizeof(SimdSweep), sizeof(SweptSimd), sweep_simd, merge_simd, free_worker, free_part};
    const ScopePlan *scopes = request;
    Elapsed *elapsed = result;
    Sweep sweep = {0};
    bool ok = prepare(&sweep, trace, waves, *scopes, false, err) &&
              run_parts(trace, &sweep.around, part_of_simd, &work, &sweep, scopes->regions, err);
    elapsed->base.is_partial = sweep.found.base.is_partial;
    elapsed->met_unknown_matrix = sweep.found.met_unknown_matrix;
    elapsed->charges = charging_take_sums(&sweep.charging);
    elapsed->scopes = sweep.found.scopes;
    elapsed->base.bytes =
        elapsed->charges.capacity * sizeof(Charge) + elapsed->scopes.nodes.capacity * sizeof(ScopeNode);
    sweep.found.scopes = (ScopeTree){0};
    sweep_close(&sweep);
    return ok;
}

static void describe(const void *scopes, Buffer *question) {
    describe_scope_plan(scopes, question);
}

static void free_elapsed(Result *result) {
    vec_free(&((Elapsed *)result)->scopes.nodes);
    vec_free(&((Elapsed *)result)->charges);
}

const Elapsed *elapsed_of(Trace *trace, const WaveList *waves, ScopePlan scopes, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Elapsed), describe, compute, free_elapsed};
    return analyse(&analysis, trace, waves, &scopes, err);
}

bool sweep_open(Sweep *sweep, Trace *trace, const WaveList *waves, sqtt_error *err) {
    bool ok = prepare(sweep, trace, waves, (ScopePlan){0}, true, err);
    sweep->on_simd = (WaveList){.items = sweep->around.items};
    return ok;
}

Step sweep_next(Sweep *sweep, sqtt_error *err) {
    WaveList *waves = &sweep->on_simd;
    sweep->charging.times.count = 0;
    if (!waves->count) {
        size_t first = sweep->around.count ? (size_t)(waves->items - sweep->around.items) : 0;
        if (first == sweep->around.count)
            return STEP_END;
        waves->count = part_of_simd(sweep->scopes.trace, &sweep->around, first);
        if (!simd_sweep_begin(&sweep->simd, sweep->plan, waves, &sweep->charging))
            return step_out_of_memory(err);
    }
    domain_progress(sweep->scopes.trace->domain, 0);
    Step step = simd_sweep_next(&sweep->simd, err);
    if (step != STEP_END)
        return step;
    sweep->found.base.is_partial |= sweep->simd.met_unmatched;
    bool ok = end_simd(sweep, waves, err);
    *waves = (WaveList){.items = waves->items + waves->count};
    return ok ? STEP_MORE : STEP_FAILED;
}
