#include "analysis/charges.h"

typedef struct {
    Trace *trace;
    const ChargePlan *plan;
    Charges *charges;
    IntMap numbers;        /* of charges, from 1, by node and site */
    uint32_t *last_number; /* by site */
    WaitTracker waits;
    ScopeWalk scopes;
} Charging;

/* Its position from 1; or 0 if memory ran out. */
static uint32_t find_charge(Charging *charging, uint32_t node, int32_t site) {
    Charges *charges = charging->charges;
    uint64_t key = (uint64_t)node << 32 | (uint32_t)site, number = intmap_get(&charging->numbers, key);
    if (number)
        return (uint32_t)number;
    if (node == SCOPE_FAILED || !vec_push(&charges->items, (Charge){.scope = node, .site = site}) ||
        !intmap_put(&charging->numbers, key, charges->items.count))
        return 0;
    return (uint32_t)charges->items.count;
}

/* NULL if memory ran out. */
static inline Charge *charge_for(Charging *charging, uint32_t node, int32_t site) {
    uint32_t *number = &charging->last_number[site];
    if (UNLIKELY(!*number || charging->charges->items.items[*number - 1].scope != node))
        *number = find_charge(charging, node, site);
    return LIKELY(*number) ? &charging->charges->items.items[*number - 1] : NULL;
}

/* Adds the part of an instruction that lies from `start` to `stop`. */
static inline void add_part(Charge *charge, const Instruction *instruction, Cause cause, int64_t start, int64_t stop) {
    int64_t time = instruction->time, from = max_i64(start, time);
    int64_t stall = max_i64(0, min_i64(stop, time + instruction->stall) - from);
    charge->cost.hits += start <= time && time < stop;
    charge->cost.idle += max_i64(0, min_i64(stop, time) - max_i64(start, time - instruction->idle));
    charge->cost.latency += max_i64(0, min_i64(stop, time + instruction->duration) - from);
    charge->cost.overlap += max_i64(0, min_i64(stop, time + instruction->overlap) - from);
    charge->cost.stall += stall;
    charge->stalls[cause] += stall;
}

/* An instruction that spans a marker is cut there, so each scope gets just the cycles that passed inside it. */
static bool add_by_time(Charging *charging, Instruction instruction, int32_t site, Cause cause) {
    const ScopeChanges *changes = charging->scopes.wave_changes;
    int64_t last = instruction.time + max_i64(instruction.duration - 1, 0);
    scope_walk_seek(&charging->scopes, instruction.time - instruction.idle);
    for (size_t at = charging->scopes.change;; at++) {
        int64_t stop = at + 1 < changes->count ? changes->items[at + 1].time : INT64_MAX;
        Charge *charge = charge_for(charging, changes->items[at].node, site);
        if (charge)
            add_part(charge, &instruction, cause, changes->items[at].time, stop);
        if (!charge || stop > last)
            return charge != NULL;
    }
}

static inline int32_t site_of(const Charging *charging, const Instruction *instruction) {
    if (LIKELY(instruction->row >= 0))
        return instruction->row;
    int32_t site = charging->plan->flow ? flow_site(charging->plan->flow, instruction) : -1;
    return site < 0 ? (int32_t)charging->trace->code.rows.count : site;
}

static uint32_t region_node(Charging *charging, Instruction instruction) {
    return scope_walk_follow(&charging->scopes, &instruction);
}

static bool take_wave(void *data, const TracedWave *traced) {
    Charging *charging = data;
    const ChargePlan plan = *charging->plan;
    charging->charges->is_known |= traced->is_read;
    wait_tracker_begin_wave(&charging->waits);
    if ((plan.scopes.under_markers || plan.scopes.regions) && !scope_walk_begin_wave(&charging->scopes, traced->wave))
        return false;
    InstructionWalk walk = traced->instructions;
    for (Instruction at; plan.as_states ? next_execution(&walk, &at) : next_instruction(&walk, &at);) {
        if (at.row == UNMATCHED_ROW)
            continue;
        Cause cause = wait_tracker_step(&charging->waits, &at);
        at.stall = min_i64(at.stall, at.duration);
        if (plan.as_states)
            make_states(&at, walk.rows);
        if (plan.scopes.under_markers) {
            if (!add_by_time(charging, at, site_of(charging, &at), cause))
                return false;
            continue;
        }
        Charge *charge =
            charge_for(charging, plan.scopes.regions ? region_node(charging, at) : NO_SCOPE, site_of(charging, &at));
        if (!charge)
            return false;
        cost_add(&charge->cost, &at);
        charge->stalls[cause] += at.stall;
    }
    return !charging->waits.failed;
}

static bool charge_all(Charging *charging, const WaveList *waves, sqtt_error *err) {
    Trace *trace = charging->trace;
    const ChargePlan *plan = charging->plan;
    Charges *charges = charging->charges;
    charging->last_number = new_array(uint32_t, (plan->flow ? plan->flow->sites.count : trace->code.rows.count) + 1);
    if (!charging->last_number || !wait_tracker_start(&charging->waits, trace, RETIRE_SURELY))
        return fail_memory(err);
    if (!scope_walk_start(&charging->scopes, trace, waves, plan->scopes, &charges->scopes, err))
        return false;
    charges->base.is_partial = charging->scopes.lacks_records;
    return waves_visit(trace, waves, 0, take_wave, charging, &charges->base.is_partial, err);
}

static bool compute(Trace *trace, const WaveList *waves, const void *plan, void *result, sqtt_error *err) {
    Charges *charges = result;
    Charging charging = {.trace = trace, .plan = plan, .charges = charges};
    bool ok = charge_all(&charging, waves, err);
    charges->base.bytes = charges->items.capacity * sizeof(Charge) + charges->scopes.nodes.capacity * sizeof(ScopeNode);
    free(charging.last_number);
    intmap_free(&charging.numbers);
    wait_tracker_free(&charging.waits);
    scope_walk_free(&charging.scopes);
    return ok;
}

static void describe(const void *request, Buffer *question) {
    const ChargePlan *plan = request;
    describe_scope_plan(&plan->scopes, question);
    buffer_add(question, &plan->as_states, sizeof plan->as_states);
    if (plan->flow && plan->flow->unlisted.count)
        describe_result(&plan->flow->base, question);
}

static void free_charges(Result *result) {
    vec_free(&((Charges *)result)->scopes.nodes);
    vec_free(&((Charges *)result)->items);
}

const Charges *charges_of(Trace *trace, const WaveList *waves, const ChargePlan *plan, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Charges), describe, compute, free_charges};
    return analyse(&analysis, trace, waves, plan, err);
}
