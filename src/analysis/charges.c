#include "analysis/charges.h"

#include "analysis/markers.h"
#include "analysis/regions.h"

#define NO_NODE UINT32_MAX

/* From this time on, a wave is in that node. */
typedef struct {
    int64_t time;
    uint32_t node;
} Turn;

typedef VEC(Turn) Turns;

typedef struct {
    Trace *trace;
    const ChargePlan *plan;
    Charges *charges;
    IntMap numbers;        /* of charges, from 1, by node and site */
    uint32_t *last_number; /* by site */
    IntMap kernel_nodes, children;
    Turns *turns; /* by wave id; empty for a wave that is not charged */
    WaitTracker waits;
    RegionWalk walk;
    uint32_t region_nodes[MAX_REGIONS + 1]; /* the kernel's, then one for each open region */
} Charging;

/* Finds or adds a node, and counts a call. NO_NODE if memory ran out. */
static uint32_t call(Charging *charging, IntMap *known, uint64_t key, ScopeNode scope) {
    Charges *charges = charging->charges;
    uint32_t node = (uint32_t)intmap_get(known, key);
    if (!node) {
        node = (uint32_t)charges->scopes.count;
        if (scope.parent == NO_NODE || !vec_push(&charges->scopes, scope) || !intmap_put(known, key, node))
            return NO_NODE;
    }
    charges->scopes.items[node].calls++;
    return node;
}

static uint32_t enter(Charging *charging, uint32_t parent, const Text *name) {
    charging->charges->found_scopes = true;
    return call(charging, &charging->children, (uint64_t)parent << 32 | name->id,
                (ScopeNode){.name = name, .parent = parent});
}

static uint32_t begin_wave(Charging *charging, const Wave *wave) {
    return call(charging, &charging->kernel_nodes, (uintptr_t)wave->kernel, (ScopeNode){.kernel = wave->kernel});
}

static bool take_marker(Charging *charging, const Marker *marker) {
    Turns *turns = marker->wave->is_traced ? &charging->turns[marker->wave->id] : NULL;
    if (!turns || !turns->count || marker->action == ACTION_POINT)
        return true;
    Turn turn = {marker->time, vec_last(turns)->node};
    if (marker->action == ACTION_WAVE_END) {
        vec_last(turns)->node = charging->plan->whole_wave ? turn.node : turns->items->node;
        return true;
    }
    if (marker->action & ACTION_EXIT)
        turn.node = charging->charges->scopes.items[turn.node].parent;
    if (marker->action & ACTION_ENTER)
        turn.node = enter(charging, turn.node, marker->entry->name);
    return turn.node != NO_NODE && vec_push(turns, turn);
}

static bool read_turns(Charging *charging, Engine *engine, sqtt_error *err) {
    MarkerReader reader;
    unsigned how = SCOPE_MARKERS | (charging->plan->raw_clock ? RAW_CLOCK : 0);
    Step step = markers_open(&reader, charging->trace, engine, &EVERY_WAVE, how, err) ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && (step = markers_next(&reader, err)) == STEP_MORE)
        for (size_t i = 0; step == STEP_MORE && i < reader.markers.count; i++)
            if (!take_marker(charging, &reader.markers.items[i]))
                step = step_out_of_memory(err);
    markers_close(&reader);
    charging->charges->base.is_partial |= engine->lacks_records;
    return step == STEP_END;
}

/* Its position from 1; or 0 if memory ran out. */
static uint32_t find_charge(Charging *charging, uint32_t node, int32_t site) {
    Charges *charges = charging->charges;
    uint64_t key = (uint64_t)node << 32 | (uint32_t)site, number = intmap_get(&charging->numbers, key);
    if (number)
        return (uint32_t)number;
    if (node == NO_NODE || !vec_push(&charges->items, (Charge){.scope = node, .site = site}) ||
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
    int64_t stall = max_i64(0, min_i64(stop, time + min_i64(instruction->stall, instruction->duration)) - from);
    charge->cost.hits += start <= time && time < stop;
    charge->cost.idle += max_i64(0, min_i64(stop, time) - max_i64(start, time - instruction->idle));
    charge->cost.latency += max_i64(0, min_i64(stop, time + instruction->duration) - from);
    charge->cost.stall += stall;
    charge->stalls[cause] += stall;
}

/* An instruction that spans a marker is cut there, so each scope gets just the cycles that passed inside it. */
static bool add_by_time(Charging *charging, const Turns *turns, size_t *at, const Instruction *instruction,
                        int32_t site, Cause cause) {
    int64_t first = instruction->time - instruction->idle,
            last = instruction->time + max_i64(instruction->duration - 1, 0);
    while (turns->items[*at].time > first)
        --*at;
    for (;; ++*at) {
        int64_t stop = *at + 1 < turns->count ? turns->items[*at + 1].time : INT64_MAX;
        if (stop <= first)
            continue;
        Charge *charge = charge_for(charging, turns->items[*at].node, site);
        if (charge)
            add_part(charge, instruction, cause, turns->items[*at].time, stop);
        if (!charge || stop > last)
            return charge != NULL;
    }
}

static uint32_t region_node(Charging *charging, int32_t row) {
    RegionWalk *walk = &charging->walk;
    uint32_t *nodes = charging->region_nodes;
    for (int depth = region_walk_step(walk, row); depth < walk->depth; depth++)
        nodes[depth + 1] = enter(charging, nodes[depth], walk->open[depth].entry->name);
    return walk->failed ? NO_NODE : nodes[walk->depth];
}

static inline int32_t site_of(const Charging *charging, const Instruction *instruction) {
    if (LIKELY(instruction->row >= 0))
        return instruction->row;
    int32_t site = charging->plan->flow ? flow_site(charging->plan->flow, instruction) : -1;
    return site < 0 ? (int32_t)charging->trace->code.rows.count : site;
}

static bool charge_by_time(Charging *charging, const TracedWave *traced) {
    const Turns *turns = &charging->turns[traced->wave->id];
    size_t turn = 0;
    InstructionWalk walk = traced->instructions;
    for (Instruction instruction; next_instruction(&walk, &instruction);) {
        Cause cause = wait_tracker_step(&charging->waits, &instruction);
        if (instruction.row != UNMATCHED_ROW &&
            !add_by_time(charging, turns, &turn, &instruction, site_of(charging, &instruction), cause))
            return false;
    }
    return true;
}

static bool charge_whole(Charging *charging, const TracedWave *traced) {
    bool has_regions = charging->plan->regions != NULL;
    if (has_regions)
        charging->region_nodes[0] = begin_wave(charging, traced->wave);
    region_walk_begin_wave(&charging->walk);
    InstructionWalk walk = traced->instructions;
    for (Instruction instruction; next_instruction(&walk, &instruction);) {
        if (instruction.row == UNMATCHED_ROW)
            continue;
        Cause cause = wait_tracker_step(&charging->waits, &instruction);
        Charge *charge = charge_for(charging, has_regions ? region_node(charging, instruction.row) : NO_SCOPE,
                                    site_of(charging, &instruction));
        if (!charge)
            return false;
        instruction.stall = min_i64(instruction.stall, instruction.duration);
        cost_add(&charge->cost, &instruction);
        charge->stalls[cause] += instruction.stall;
    }
    return true;
}

static bool take_wave(void *data, const TracedWave *traced) {
    Charging *charging = data;
    charging->charges->is_known |= traced->is_read;
    wait_tracker_begin_wave(&charging->waits);
    return (charging->turns ? charge_by_time : charge_whole)(charging, traced) && !charging->waits.failed;
}

static bool follow_markers(Charging *charging, const WaveList *waves, sqtt_error *err) {
    if (!(charging->turns = new_array(Turns, charging->trace->index.waves.count)))
        return fail_memory(err);
    for (size_t i = 0; i < waves->count; i++) {
        const Wave *wave = waves->items[i];
        Turn first = {INT64_MIN, wave->is_traced ? begin_wave(charging, wave) : NO_SCOPE};
        if (first.node == NO_NODE || !vec_push(&charging->turns[wave->id], first))
            return fail_memory(err);
    }
    int last_se = -1;
    for (size_t i = 0; i < waves->count; i++) {
        const Wave *wave = waves->items[i];
        if (!wave->is_traced || wave->se == last_se)
            continue;
        last_se = wave->se;
        if (!read_turns(charging, trace_find_engine(charging->trace, wave->se), err))
            return false;
    }
    return true;
}

static bool charge_all(Charging *charging, const WaveList *waves, sqtt_error *err) {
    Trace *trace = charging->trace;
    const ChargePlan *plan = charging->plan;
    charging->last_number = new_array(uint32_t, (plan->flow ? plan->flow->sites.count : trace->code.rows.count) + 1);
    if (!charging->last_number || !vec_push(&charging->charges->scopes, (ScopeNode){0}) ||
        !wait_tracker_start(&charging->waits, trace))
        return fail_memory(err);
    if (plan->regions && !region_walk_start(&charging->walk, trace, plan->regions))
        return fail_memory(err);
    if (plan->under_markers && !follow_markers(charging, waves, err))
        return false;
    return waves_visit(trace, waves, 0, take_wave, charging, &charging->charges->base.is_partial, err);
}

static bool compute(Trace *trace, const WaveList *waves, const void *plan, void *result, sqtt_error *err) {
    Charges *charges = result;
    Charging charging = {.trace = trace, .plan = plan, .charges = charges};
    bool ok = charge_all(&charging, waves, err);
    charges->base.bytes = charges->items.capacity * sizeof(Charge) + charges->scopes.capacity * sizeof(ScopeNode);
    for (size_t i = 0; charging.turns && i < trace->index.waves.count; i++)
        vec_free(&charging.turns[i]);
    free(charging.turns);
    free(charging.last_number);
    intmap_free(&charging.numbers);
    intmap_free(&charging.kernel_nodes);
    intmap_free(&charging.children);
    wait_tracker_free(&charging.waits);
    region_walk_free(&charging.walk);
    return ok;
}

static void describe(const void *request, Buffer *question) {
    const ChargePlan *plan = request;
    const bool flags[] = {plan->under_markers, plan->whole_wave, plan->raw_clock};
    buffer_add(question, flags, sizeof flags);
    describe_regions(plan->regions ? plan->regions : &(Regions){0}, question);
    if (plan->flow && plan->flow->unlisted.count)
        describe_result(&plan->flow->base, question);
}

static void free_charges(Result *result) {
    vec_free(&((Charges *)result)->scopes);
    vec_free(&((Charges *)result)->items);
}

const Charges *charges_of(Trace *trace, const WaveList *waves, const ChargePlan *plan, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Charges), describe, compute, free_charges};
    return analyse(&analysis, trace, waves, plan, err);
}
