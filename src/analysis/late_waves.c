#include "analysis/late_waves.h"

#include "analysis/compute_units.h"
#include "analysis/parts.h"

typedef struct {
    const ComputeUnits *barriers;
    ScopeTree kernels;
    ScopeWalk scopes;
    Charging charging;
    VEC(const Stay *) stays; /* of the SIMD in hand, by release */
} Explaining;

static int by_release(const void *left, const void *right) {
    const Stay *a = *(const Stay *const *)left, *b = *(const Stay *const *)right;
    return a->released != b->released ? compare_i64(a->released, b->released) : compare_i64(a - b, 0);
}

static bool list_stays(Explaining *explaining, Wave *const *waves, size_t count) {
    explaining->stays.count = 0;
    for (size_t i = 0; i < count; i++)
        for (StayWalk walk = stays_of(explaining->barriers, waves[i]); walk.next != walk.end; walk.next++)
            if (!vec_push(&explaining->stays, walk.next))
                return false;
    vec_sort(&explaining->stays, by_release);
    return true;
}

/* Of the barriers that the SIMD's waves are in, the one that opens first is the one that starves it. `next` is the
 * first stay that has not been released. Each slot has at most one stay before that one. */
static const Stay *starving_stay(const Explaining *explaining, size_t next, int64_t time) {
    for (size_t i = next; i < min_size(explaining->stays.count, next + MAX_SLOT + 1); i++)
        if (explaining->stays.items[i]->arrived <= time)
            return explaining->stays.items[i];
    return next < explaining->stays.count ? explaining->stays.items[next] : NULL;
}

static void explain_unit(Explaining *explaining, const Code *code, const Interval *held, size_t count) {
    size_t next = 0;
    for (const Interval *interval = held; interval < held + count; interval++) {
        for (ChargedTime delay = {.start = interval->start}; delay.start < interval->stop; delay.start = delay.stop) {
            while (next < explaining->stays.count && explaining->stays.items[next]->released <= delay.start)
                next++;
            const Stay *stay = starving_stay(explaining, next, delay.start);
            delay.stop = stay ? min_i64(interval->stop, explaining->stays.items[next]->released) : interval->stop;
            delay.late = stay && stay->last != stay->wave ? stay->last : NULL;
            delay.key = charge_key(stay ? stay->row : (uint32_t)code->rows.count, STATE_BARRIER, NO_SCOPE);
            charge_barrier(&explaining->charging, delay);
        }
    }
}

static bool explain(Explaining *explaining, Trace *trace, const WaveList *waves, const MatrixUse *use,
                    sqtt_error *err) {
    size_t first = 0;
    for (const MatrixUnit *unit = use->units.items; unit < use->units.items + use->units.count; unit++) {
        while (!share_a_simd(waves->items[first], unit->wave))
            first++;
        if (!list_stays(explaining, waves->items + first, part_of_simd(trace, waves, first)))
            return fail_memory(err);
        explain_unit(explaining, &trace->code, use->held.items + unit->first_held, unit->held_count);
    }
    return charging_follow_barriers(&explaining->charging, &explaining->scopes, err);
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    const MatrixUse *use = request;
    LateWaves *late = result;
    late->base.is_partial = use->base.is_partial;
    if (!use->held.count)
        return true;
    Explaining explaining = {.barriers = compute_units_of(trace, waves, err)};
    bool ok = explaining.barriers && (charging_start(&explaining.charging, false) || fail_memory(err)) &&
              scope_walk_start(&explaining.scopes, trace, &(WaveList){0}, (ScopePlan){0}, &explaining.kernels, err) &&
              explain(&explaining, trace, waves, use, err);
    late->base.is_partial |= ok && explaining.barriers->base.is_partial;
    late->charges = charging_take_sums(&explaining.charging);
    late->base.bytes = late->charges.capacity * sizeof(Charge);
    result_release(explaining.barriers);
    vec_free(&explaining.kernels.nodes);
    scope_walk_free(&explaining.scopes);
    charging_free(&explaining.charging);
    vec_free(&explaining.stays);
    return ok;
}

static void describe(const void *use, Buffer *question) {
    describe_result(use, question);
}

static void free_late_waves(Result *result) {
    vec_free(&((LateWaves *)result)->charges);
}

const LateWaves *late_waves_of(Trace *trace, const WaveList *waves, const MatrixUse *use, sqtt_error *err) {
    static const Analysis analysis = {sizeof(LateWaves), describe, compute, free_late_waves};
    return analyse(&analysis, trace, waves, use, err);
}
