#include "analysis/compute_units.h"

#include "analysis/parts.h"

/* On RDNA, a wave that stays longer is waiting for another. */
enum { LONGEST_LAST_STAY = 32 };

typedef struct {
    const Trace *trace;
    ComputeUnits *units;
    bool sees_one_simd;
    uint32_t group_count;
    size_t first_of_cu;
    VEC(Stay *) order;
} Gathering;

static int by_place(const void *left, const void *right) {
    const Stay *a = *(Stay *const *)left, *b = *(Stay *const *)right;
    if (a->wave->simd != b->wave->simd)
        return compare_i64(a->wave->simd, b->wave->simd);
    return a->wave->start != b->wave->start ? compare_i64(a->wave->start, b->wave->start) : compare_i64(a - b, 0);
}

/* On RDNA two barriers can follow each other within the slack. */
static bool joins(const Gathering *gathering, Stay *const *group, size_t count, const Stay *stay) {
    for (size_t i = 0; gathering->sees_one_simd && i < count; i++)
        if (group[i]->wave == stay->wave)
            return false;
    return stay->wave->workgroup == group[0]->wave->workgroup && stay->released - group[0]->released <= RELEASE_SLACK;
}

/* By workgroup and release. The other threads wait for this, so only the few ties are sorted by comparing. */
static bool order_stays(Gathering *gathering, Stay *stays, size_t count) {
    Keyed *keyed = new_array(Keyed, count);
    for (size_t i = 0; keyed && i < count; i++)
        keyed[i] = (Keyed){signed_key(stays[i].released), i};
    bool ok = keyed && sort_keyed(keyed, count);
    for (size_t i = 0; ok && i < count; i++)
        keyed[i].key = signed_key(stays[keyed[i].index].wave->workgroup);
    ok = ok && sort_keyed(keyed, count) && vec_reserve(&gathering->order, count);
    Stay **order = gathering->order.items;
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        do
            order[end] = &stays[keyed[end].index];
        while (++end < count && keyed[end].key == keyed[first].key &&
               stays[keyed[end].index].released == order[first]->released);
        qsort((void *)(order + first), end - first, sizeof(Stay *), by_place);
    }
    gathering->order.count = ok ? count : 0;
    free(keyed);
    return ok;
}

static bool link_cu(Gathering *gathering) {
    ComputeUnits *units = gathering->units;
    size_t added = units->stays.count - gathering->first_of_cu;
    if (!added)
        return true;
    if (!order_stays(gathering, units->stays.items + gathering->first_of_cu, added))
        return false;
    gathering->first_of_cu = units->stays.count;
    for (size_t first = 0, count; first < gathering->order.count; first += count) {
        Stay **group = gathering->order.items + first;
        const Stay *last = group[0];
        for (count = 1; first + count < gathering->order.count && joins(gathering, group, count, group[count]); count++)
            last = group[count]->arrived > last->arrived ? group[count] : last;
        bool is_seen = !gathering->sees_one_simd || last->released - last->arrived <= LONGEST_LAST_STAY;
        for (size_t i = 0; i < count; i++) {
            group[i]->last = is_seen ? last->wave : NULL;
            group[i]->group = gathering->group_count;
        }
        gathering->group_count++;
    }
    return true;
}

typedef struct {
    VEC(Stay) stays;
    bool sees_one_simd;
} Part;

static bool take_wave(void *data, const TracedWave *traced) {
    Part *part = data;
    int64_t signalled = MISSING;
    InstructionWalk walk = traced->instructions;
    for (Instruction at;;) {
        while (next_unmarked(&walk, &at, walk.traits, TRAIT_MEETS))
            continue;
        int64_t reached = walk.reached;
        if (!next_execution(&walk, &at))
            return true;
        if (at.row < 0 || !(walk.traits[at.row] & TRAIT_MEETS))
            continue;
        Stay stay = {traced->wave, NULL, max_i64(reached, at.time), at.time + at.duration, (uint32_t)at.row, 0};
        if (part->sees_one_simd)
            stay.arrived = signalled != MISSING ? signalled : at.time + min_i64(at.stall, at.duration);
        signalled = walk.rows[at.row].facts.kind == KIND_SIGNAL ? stay.arrived : MISSING;
        if (signalled == MISSING && (part->sees_one_simd || stay.released > stay.arrived) &&
            !vec_push(&part->stays, stay))
            return false;
    }
}

static bool find_stays(const void *shared, const WaveList *waves, void *scratch, void *data, sqtt_error *err) {
    const Gathering *gathering = shared;
    Part *part = data;
    part->stays.count = 0;
    part->sees_one_simd = gathering->sees_one_simd;
    return waves_read(gathering->trace, waves, scratch, take_wave, part, err);
}

static bool merge_stays(void *shared, const WaveList *waves, void *data, sqtt_error *err) {
    Gathering *gathering = shared;
    ComputeUnits *units = gathering->units;
    const Part *part = data;
    (void)waves;
    for (size_t i = 0; i < part->stays.count; i++) {
        const Stay *stay = &part->stays.items[i];
        if (units->stays.count && !share_a_cu(vec_last(&units->stays)->wave, stay->wave) && !link_cu(gathering))
            return fail_memory(err);
        struct StayRange *range = &units->by_wave_id[stay->wave->id];
        range->first = range->end ? range->first : units->stays.count;
        if (!vec_push(&units->stays, *stay))
            return fail_memory(err);
        range->end = units->stays.count;
    }
    return true;
}

static void free_part(void *part) {
    vec_free(&((Part *)part)->stays);
}

static bool gather(Gathering *gathering, Trace *trace, const WaveList *waves, sqtt_error *err) {
    static const PartWork work = {sizeof(WaveScratch), sizeof(Part),      find_stays,
                                  merge_stays,         wave_scratch_free, free_part};
    ComputeUnits *units = gathering->units;
    units->by_wave_id = new_array(struct StayRange, trace->index.waves.count);
    if (!units->by_wave_id || !vec_reserve(&units->waves, waves->count))
        return fail_memory(err);
    for (size_t i = 0; i < waves->count; i++)
        units->waves.items[units->waves.count++] = waves->items[i];
    for (size_t i = 0; i < trace->code.rows.count; i++)
        units->has_barriers |= trace->code.rows.items[i].facts.kind == KIND_MEETING;
    if (!waves_store(trace, waves, &units->base.is_partial, err))
        return false;
    if (units->has_barriers && !run_parts(trace, waves, part_of_some_waves, &work, gathering, false, err))
        return false;
    units->base.bytes = units->stays.capacity * sizeof(Stay) + trace->index.waves.count * sizeof(struct StayRange);
    return link_cu(gathering) || fail_memory(err);
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    (void)request;
    Gathering gathering = {trace, result, .sees_one_simd = trace->generation->traces_one_simd};
    bool ok = gather(&gathering, trace, waves, err);
    vec_free(&gathering.order);
    return ok;
}

static void free_units(Result *result) {
    vec_free(&((ComputeUnits *)result)->waves);
    vec_free(&((ComputeUnits *)result)->stays);
    free(((ComputeUnits *)result)->by_wave_id);
}

const ComputeUnits *compute_units_of(Trace *trace, const WaveList *waves, sqtt_error *err) {
    static const Analysis analysis = {sizeof(ComputeUnits), NULL, compute, free_units};
    WaveList all = {0};
    const ComputeUnits *units = NULL;
    if (list_neighbours(trace, waves, share_a_cu, &all))
        units = analyse(&analysis, trace, &all, NULL, err);
    else
        fail_memory(err);
    vec_free(&all);
    return units;
}
