#include "analysis/main_loops.h"

#include "analysis/costs.h"
#include "analysis/sweep.h"

typedef struct {
    uint32_t kernel; /* any number that tells it from others */
    int32_t loop;
    int64_t cycles;
} Share;

typedef VEC(Share) Shares;

static bool add_share(Shares *shares, const Flow *flow, uint32_t kernel, size_t site, int64_t cycles) {
    int32_t loop = site < flow->sites.count ? flow->sites.items[site].loop : NO_LOOP;
    return loop == NO_LOOP || vec_push(shares, (Share){kernel, loop, cycles});
}

static bool share_charges(Shares *shares, Trace *trace, const WaveList *waves, const Flow *flow, sqtt_error *err) {
    const Elapsed *elapsed = elapsed_of(trace, waves, (ScopePlan){0}, err);
    bool ok = elapsed != NULL;
    for (size_t i = 0; ok && i < elapsed->charges.count; i++) {
        Charge own = elapsed->charges.items[i];
        if (charged_row(own.key, &trace->code))
            ok = add_share(shares, flow, charged_scope(own.key), charged_site(own.key), own.cycles) || fail_memory(err);
    }
    result_release(elapsed);
    return ok;
}

static bool share_costs(Shares *shares, Trace *trace, const WaveList *waves, const Flow *flow, sqtt_error *err) {
    const Costs *costs = costs_of(trace, waves, &(CostPlan){.flow = flow}, err);
    bool ok = costs != NULL;
    for (size_t i = 0; ok && i < costs->entries.count; i++) {
        const CostEntry *own = &costs->entries.items[i];
        ok = add_share(shares, flow, 0, (size_t)own->site, cost_cycles(own->cost)) || fail_memory(err);
    }
    result_release(costs);
    return ok;
}

static int by_kernel_and_loop(const void *left, const void *right) {
    const Share *a = left, *b = right;
    return a->kernel != b->kernel ? compare_i64(a->kernel, b->kernel) : compare_i64(a->loop, b->loop);
}

/* Of equals, the first in the code wins. */
static void choose(MainLoops *found, const Shares *shares) {
    Share best = {.cycles = -1}, longest = best;
    int64_t cycles = 0;
    for (size_t i = 0; i < shares->count; i++) {
        const Share *own = &shares->items[i], *next = i + 1 < shares->count ? own + 1 : NULL;
        bool ends_kernel = !next || next->kernel != own->kernel;
        cycles += own->cycles;
        if (!ends_kernel && next->loop == own->loop)
            continue;
        if (cycles > best.cycles)
            best = (Share){own->kernel, own->loop, cycles};
        cycles = 0;
        if (!ends_kernel)
            continue;
        found->is_main[best.loop] = true;
        if (best.cycles > longest.cycles) {
            longest = best;
            found->longest = best.loop;
        }
        best.cycles = -1;
    }
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    const Flow *flow = request;
    MainLoops *found = result;
    found->longest = flow->loops.count == 1 ? 0 : NO_LOOP;
    if (!(found->is_main = new_array(bool, flow->loops.count + 1)))
        return fail_memory(err);
    if (flow->loops.count <= 1) {
        found->is_main[0] = true;
        return true;
    }
    Shares shares = {0};
    bool has_charges = trace->index.has.stalls && trace->code.rows.count;
    bool ok = (has_charges ? share_charges : share_costs)(&shares, trace, waves, flow, err);
    vec_sort(&shares, by_kernel_and_loop);
    choose(found, &shares);
    vec_free(&shares);
    return ok;
}

static void describe(const void *flow, Buffer *question) {
    describe_result(flow, question);
}

static void free_main_loops(Result *result) {
    free(((MainLoops *)result)->is_main);
}

const MainLoops *main_loops_of(Trace *trace, const WaveList *waves, const Flow *flow, sqtt_error *err) {
    static const Analysis analysis = {sizeof(MainLoops), describe, compute, free_main_loops};
    return analyse(&analysis, trace, waves, flow, err);
}
