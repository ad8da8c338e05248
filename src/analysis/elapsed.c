#include "analysis/elapsed.h"

static bool compute(Trace *trace, const WaveList *waves, const void *plan, void *result, sqtt_error *err) {
    Elapsed *elapsed = result;
    Sweep *sweep = sweep_open(trace, waves, plan, elapsed, err);
    Step step = sweep ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE)
        step = sweep_next(sweep, err);
    sweep_close(sweep);
    blames_sort(&elapsed->blames);
    elapsed->base.bytes = elapsed->blames.capacity * sizeof(Blame) + elapsed->scopes.nodes.capacity * sizeof(ScopeNode);
    return step == STEP_END;
}

static void describe(const void *asked, Buffer *question) {
    const SweepPlan *plan = asked;
    describe_scope_plan(&plan->scopes, question);
    describe_matrix_model(plan->model, question);
}

static void free_members(Result *result) {
    elapsed_free((Elapsed *)result);
}

const Elapsed *elapsed_of(Trace *trace, const WaveList *waves, MatrixModel model, ScopePlan scopes, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Elapsed), describe, compute, free_members};
    return analyse(&analysis, trace, waves, &(SweepPlan){model, scopes, NULL}, err);
}
