#include "analysis/charges.h"

#include "analysis/markers.h"
#include "analysis/regions.h"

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
    Turns *turns;          /* by wave number */
    WaitTracker waits;
    RegionWalk walk;
    uint32_t region_nodes[MAX_REGIONS + 1]; /* the kernel's, then one for each open region */
} Charging;

uint32_t kernel_node(Profile *profile, int64_t code_object, const Text *kernel) {
    uint32_t node = ROOT_NODE;
    if (code_object != MISSING)
        node =
            profile_child(profile, node, intern_format(profile->context, "code_object_%lld", (long long)code_object));
    return kernel ? profile_child(profile, node, kernel) : node;
}

static uint32_t enter(Profile *profile, uint32_t parent, const Text *name) {
    uint32_t node = profile_child(profile, parent, name);
    if (node != NO_NODE)
        node_add(&profile->nodes.items[node], 0, 1, MISSING);
    return node;
}

static uint32_t begin_wave(Profile *profile, const Wave *wave) {
    const Text *name = wave->kernel_name ? wave->kernel_name : intern_string(profile->context, "[unknown kernel]");
    return enter(profile, kernel_node(profile, wave->kernel->code_object, NULL), name);
}

static bool begin_turns(Charging *charging, const Wave *wave) {
    Turns *turns = &charging->turns[wave->number];
    return turns->count || (vec_push(turns, (Turn){INT64_MIN, begin_wave(charging->plan->profile, wave)}) &&
                            turns->items->node != NO_NODE);
}

static bool take_marker(Charging *charging, const Marker *marker) {
    if (!wave_is_traced(marker->wave) || marker->action == ACTION_POINT)
        return true;
    if (!begin_turns(charging, marker->wave))
        return false;
    Profile *profile = charging->plan->profile;
    Turns *turns = &charging->turns[marker->wave->number];
    Turn turn = {marker->time, vec_last(turns)->node};
    if (marker->action == ACTION_WAVE_END) {
        vec_last(turns)->node = charging->plan->whole_wave ? turn.node : turns->items->node;
        return true;
    }
    if (marker->action & ACTION_EXIT)
        turn.node = profile->nodes.items[turn.node].parent;
    if (marker->action & ACTION_ENTER)
        turn.node = enter(profile, turn.node, marker->entry->name);
    charging->charges->found_scopes = true;
    return turn.node != NO_NODE && vec_push(turns, turn);
}

static bool read_turns(Charging *charging, Engine *engine, const Selection *selection, sqtt_error *err) {
    MarkerReader reader;
    Step step = markers_open(&reader, charging->trace, engine, selection, SCOPE_MARKERS, err) ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && (step = markers_next(&reader, err)) == STEP_MORE)
        for (size_t i = 0; step == STEP_MORE && i < reader.markers.count; i++)
            if (!take_marker(charging, &reader.markers.items[i]))
                step = step_out_of_memory(err);
    markers_close(&reader);
    charging->charges->is_partial |= engine->lacks_records;
    return step == STEP_END;
}

/* NULL if memory ran out. */
static inline Charge *charge_for(Charging *charging, uint32_t node, int32_t site) {
    Charges *charges = charging->charges;
    uint32_t *number = &charging->last_number[site];
    if (UNLIKELY(!*number || charges->items.items[*number - 1].node != node)) {
        uint64_t key = (uint64_t)node << 32 | (uint32_t)site;
        if (!(*number = (uint32_t)intmap_get(&charging->numbers, key)) &&
            !(node != NO_NODE && vec_push(&charges->items, (Charge){.node = node, .site = site}) &&
              intmap_put(&charging->numbers, key, *number = (uint32_t)charges->items.count)))
            return NULL;
    }
    return &charges->items.items[*number - 1];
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

static uint32_t region_node(Charging *charging, const Instruction *instruction) {
    RegionWalk *walk = &charging->walk;
    uint32_t *nodes = charging->region_nodes;
    for (int depth = region_walk_step(walk, instruction); depth < walk->depth; depth++) {
        nodes[depth + 1] = enter(charging->plan->profile, nodes[depth], walk->open[depth].entry->name);
        charging->charges->found_scopes = true;
    }
    return walk->failed ? NO_NODE : nodes[walk->depth];
}

static bool take_wave(Charging *charging, const TracedWave *traced) {
    const ChargePlan *plan = charging->plan;
    int32_t unlisted = (int32_t)charging->trace->code.rows.count;
    bool ok = !charging->turns || begin_turns(charging, traced->wave);
    if (plan->regions)
        charging->region_nodes[0] = begin_wave(plan->profile, traced->wave);
    region_walk_begin_wave(&charging->walk);
    wait_tracker_begin_wave(&charging->waits);
    size_t turn = 0;
    for (size_t i = 0; ok && i < traced->instruction_count; i++) {
        const Instruction *instruction = &traced->instructions[i];
        if (instruction->row == UNMATCHED_ROW)
            continue;
        int32_t site = plan->flow ? flow_site(plan->flow, instruction) : instruction->row;
        site = site < 0 ? unlisted : site;
        Cause cause = wait_tracker_step(&charging->waits, instruction);
        if (charging->turns) {
            ok = add_by_time(charging, &charging->turns[traced->wave->number], &turn, instruction, site, cause);
            continue;
        }
        Charge *charge = charge_for(charging, plan->regions ? region_node(charging, instruction) : ROOT_NODE, site);
        if ((ok = charge != NULL))
            add_part(charge, instruction, cause, INT64_MIN, INT64_MAX);
    }
    charging->charges->is_known |= traced->is_read;
    return ok && !charging->waits.failed;
}

static bool take_waves(Charging *charging, const Selection *selection, sqtt_error *err) {
    WaveStream stream;
    Step step = waves_open(&stream, charging->trace, selection, WITH_INSTRUCTIONS, err) ? STEP_MORE : STEP_FAILED;
    for (size_t i = 0; charging->turns && step == STEP_MORE && i < stream.waves.count; i++) {
        int se = stream.waves.items[i]->se;
        if ((!i || se != stream.waves.items[i - 1]->se) &&
            !read_turns(charging, trace_find_engine(charging->trace, se), selection, err))
            step = STEP_FAILED;
    }
    for (TracedWave traced; step == STEP_MORE && (step = waves_next(&stream, &traced, err)) == STEP_MORE;)
        if (!take_wave(charging, &traced))
            step = step_out_of_memory(err);
    charging->charges->is_partial |= stream.lacks_some;
    waves_close(&stream);
    return step == STEP_END;
}

bool charges_compute(Trace *trace, const Selection *selection, const ChargePlan *plan, Charges *charges,
                     sqtt_error *err) {
    *charges = (Charges){0};
    Charging charging = {.trace = trace, .plan = plan, .charges = charges};
    size_t site_count = plan->flow ? plan->flow->sites.count : trace->code.rows.count;
    bool ok =
        ((charging.last_number = new_array(uint32_t, site_count + 1)) && wait_tracker_start(&charging.waits, trace) &&
         (!plan->regions || region_walk_start(&charging.walk, trace, plan->regions)) &&
         (!plan->under_markers || (charging.turns = new_array(Turns, trace->waves.count)))) ||
        fail_memory(err);
    ok = ok && take_waves(&charging, selection, err);
    for (size_t i = 0; charging.turns && i < trace->waves.count; i++)
        vec_free(&charging.turns[i]);
    free(charging.turns);
    free(charging.last_number);
    intmap_free(&charging.numbers);
    wait_tracker_free(&charging.waits);
    region_walk_free(&charging.walk);
    return ok;
}
