#include "analysis/scope_walk.h"

#include "analysis/stack_moves.h"

void describe_scope_plan(const ScopePlan *plan, Buffer *question) {
    const bool flags[] = {plan->under_markers, plan->whole_wave, plan->raw_clock};
    buffer_add(question, flags, sizeof flags);
    describe_regions(plan->regions ? plan->regions : &(Regions){0}, question);
}

/* Finds or adds a node, and counts a call. */
static uint32_t call(ScopeTree *tree, IntMap *known, uint64_t key, ScopeNode scope) {
    uint32_t node = (uint32_t)intmap_get(known, key);
    if (!node) {
        node = (uint32_t)tree->nodes.count;
        if (scope.parent == SCOPE_FAILED || !vec_push(&tree->nodes, scope) || !intmap_put(known, key, node))
            return SCOPE_FAILED;
    }
    tree->nodes.items[node].calls++;
    return node;
}

static uint32_t enter(ScopeWalk *walk, uint32_t parent, const Text *name) {
    walk->tree->has_scopes = true;
    return call(walk->tree, &walk->children, (uint64_t)parent << 32 | name->id,
                (ScopeNode){.name = name, .parent = parent});
}

static bool enter_kernels(ScopeWalk *walk, const WaveList *waves) {
    for (size_t i = 0; i < waves->count; i++) {
        const Kernel *kernel = waves->items[i]->kernel;
        if (waves->items[i]->is_traced &&
            call(walk->tree, &walk->kernel_nodes, (uintptr_t)kernel, (ScopeNode){.kernel = kernel}) == SCOPE_FAILED)
            return false;
    }
    return true;
}

static uint32_t kernel_node_of(const ScopeWalk *walk, const Wave *wave) {
    return (uint32_t)intmap_get(&walk->kernel_nodes, (uintptr_t)wave->kernel);
}

static bool take_marker(ScopeWalk *walk, const Marker *marker) {
    ScopeChanges *changes = marker->wave->is_traced ? &walk->changes[marker->wave->id] : NULL;
    if (!changes || !changes->count || marker->action == ACTION_POINT)
        return true;
    StackMove move = stack_move_of(marker, vec_last(changes)->time, walk->plan.whole_wave);
    ScopeChange change = {move.time, move.leaves_all ? changes->items->node : vec_last(changes)->node};
    /* A wave's last instruction can end after its retire, and belongs to the scope that is still open. */
    if (move.leaves_all && !marker->is_cut && walk->plan.whole_wave)
        return true;
    if (move.leaves_one)
        change.node = walk->tree->nodes.items[change.node].parent;
    if (move.enters)
        change.node = enter(walk, change.node, move.enters->name);
    if (change.time == vec_last(changes)->time && move.leaves_all)
        changes->count--;
    return change.node != SCOPE_FAILED && vec_push(changes, change);
}

static bool read_changes(ScopeWalk *walk, Engine *engine, sqtt_error *err) {
    MarkerReader reader;
    unsigned how = SCOPE_MARKERS | (walk->plan.raw_clock ? RAW_CLOCK : 0);
    Step step = markers_open(&reader, walk->trace, engine, &EVERY_WAVE, how, err) ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && (step = markers_next(&reader, err)) == STEP_MORE)
        for (size_t i = 0; step == STEP_MORE && i < reader.markers.count; i++)
            if (!take_marker(walk, &reader.markers.items[i]))
                step = step_out_of_memory(err);
    markers_close(&reader);
    walk->lacks_records |= engine->lacks_records;
    return step == STEP_END;
}

static bool follow_markers(ScopeWalk *walk, const WaveList *waves, sqtt_error *err) {
    if (!(walk->changes = new_array(ScopeChanges, walk->trace->index.waves.count)))
        return fail_memory(err);
    for (size_t i = 0; i < waves->count; i++) {
        const Wave *wave = waves->items[i];
        ScopeChange first = {INT64_MIN, kernel_node_of(walk, wave)};
        if (!vec_push(&walk->changes[wave->id], first))
            return fail_memory(err);
    }
    int last_se = -1;
    for (size_t i = 0; i < waves->count; i++) {
        const Wave *wave = waves->items[i];
        if (!wave->is_traced || wave->se == last_se)
            continue;
        last_se = wave->se;
        if (!read_changes(walk, trace_find_engine(walk->trace, wave->se), err))
            return false;
    }
    return true;
}

bool scope_walk_start(ScopeWalk *walk, Trace *trace, const WaveList *waves, ScopePlan plan, ScopeTree *tree,
                      sqtt_error *err) {
    *walk = (ScopeWalk){.trace = trace, .plan = plan, .tree = tree};
    if (!vec_push(&tree->nodes, (ScopeNode){0}) || !enter_kernels(walk, waves) ||
        (plan.regions && !region_walk_start(&walk->regions, trace, plan.regions)))
        return fail_memory(err);
    return !plan.under_markers || follow_markers(walk, waves, err);
}

void scope_walk_free(ScopeWalk *walk) {
    for (size_t i = 0; walk->changes && i < walk->trace->index.waves.count; i++)
        vec_free(&walk->changes[i]);
    free(walk->changes);
    intmap_free(&walk->kernel_nodes);
    intmap_free(&walk->children);
    region_walk_free(&walk->regions);
}

void scope_walk_begin_wave(ScopeWalk *walk, const Wave *wave) {
    walk->wave_changes = walk->changes ? &walk->changes[wave->id] : NULL;
    walk->change = 0;
    region_walk_begin_wave(&walk->regions);
    walk->open[0] = kernel_node_of(walk, wave);
}

void scope_walk_seek(ScopeWalk *walk, int64_t time) {
    const ScopeChanges *changes = walk->wave_changes;
    while (changes->items[walk->change].time > time)
        walk->change--;
    while (walk->change + 1 < changes->count && changes->items[walk->change + 1].time <= time)
        walk->change++;
}

uint32_t scope_walk_follow(ScopeWalk *walk, const Instruction *instruction) {
    if (walk->changes) {
        scope_walk_seek(walk, instruction->time);
        return walk->wave_changes->items[walk->change].node;
    }
    RegionWalk *regions = &walk->regions;
    for (int depth = region_walk_step(regions, instruction); depth < regions->depth; depth++)
        walk->open[depth + 1] = enter(walk, walk->open[depth], regions->open[depth].entry->name);
    return regions->failed ? SCOPE_FAILED : walk->open[regions->depth];
}
