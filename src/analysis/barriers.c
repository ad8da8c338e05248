#include "analysis/barriers.h"

#include "trace/opcodes.h"

enum {
    RELEASE_SLACK = 16,     /* the waves of a workgroup leave a barrier within this many cycles of each other */
    LONGEST_LAST_STAY = 32, /* on RDNA, a wave that stays longer is waiting for another */
};

typedef enum { NO_BARRIER, SIGNALS, WAITS } BarrierRole;

typedef struct {
    Barriers *barriers;
    uint8_t *roles; /* by row */
    bool is_rdna;
    uint32_t group_count;
    size_t first_of_cu;
    VEC(Stay *) order;
} Gathering;

static int by_release(const void *left, const void *right) {
    const Stay *a = *(Stay *const *)left, *b = *(Stay *const *)right;
    if (a->wave->workgroup != b->wave->workgroup)
        return compare_i64(a->wave->workgroup, b->wave->workgroup);
    if (a->released != b->released)
        return compare_i64(a->released, b->released);
    if (a->wave->simd != b->wave->simd)
        return compare_i64(a->wave->simd, b->wave->simd);
    return a->wave->start != b->wave->start ? compare_i64(a->wave->start, b->wave->start) : compare_i64(a - b, 0);
}

/* On RDNA two barriers can follow each other within the slack. */
static bool joins(const Gathering *gathering, Stay *const *group, size_t count, const Stay *stay) {
    for (size_t i = 0; gathering->is_rdna && i < count; i++)
        if (group[i]->wave == stay->wave)
            return false;
    return stay->wave->workgroup == group[0]->wave->workgroup && stay->released - group[0]->released <= RELEASE_SLACK;
}

static bool link_cu(Gathering *gathering) {
    Barriers *barriers = gathering->barriers;
    for (gathering->order.count = 0; gathering->first_of_cu < barriers->stays.count; gathering->first_of_cu++)
        if (!vec_push(&gathering->order, &barriers->stays.items[gathering->first_of_cu]))
            return false;
    vec_sort(&gathering->order, by_release);
    for (size_t first = 0, count; first < gathering->order.count; first += count) {
        Stay **group = gathering->order.items + first;
        const Stay *last = group[0];
        for (count = 1; first + count < gathering->order.count && joins(gathering, group, count, group[count]); count++)
            last = group[count]->arrived > last->arrived ? group[count] : last;
        bool is_seen = !gathering->is_rdna || last->released - last->arrived <= LONGEST_LAST_STAY;
        for (size_t i = 0; i < count; i++) {
            group[i]->last = is_seen ? last->wave : NULL;
            group[i]->group = gathering->group_count;
        }
        gathering->group_count++;
    }
    return true;
}

static bool take_wave(void *data, const TracedWave *traced) {
    Gathering *gathering = data;
    Barriers *barriers = gathering->barriers;
    if (barriers->stays.count && !share_a_cu(vec_last(&barriers->stays)->wave, traced->wave) && !link_cu(gathering))
        return false;
    size_t first = barriers->stays.count;
    int64_t signalled = MISSING;
    InstructionWalk walk = traced->instructions;
    Instruction at;
    for (int64_t reached = walk.reached; next_execution(&walk, &at); reached = walk.reached) {
        if (LIKELY(at.row < 0 || gathering->roles[at.row] == NO_BARRIER))
            continue;
        Stay stay = {traced->wave, NULL, max_i64(reached, at.time), at.time + at.duration, (uint32_t)at.row, 0};
        if (gathering->is_rdna)
            stay.arrived = signalled != MISSING ? signalled : at.time + min_i64(at.stall, at.duration);
        signalled = gathering->roles[at.row] == SIGNALS ? stay.arrived : MISSING;
        if (signalled == MISSING && (gathering->is_rdna || stay.released > stay.arrived) &&
            !vec_push(&barriers->stays, stay))
            return false;
    }
    barriers->by_wave_id[traced->wave->id] = (struct StayRange){first, barriers->stays.count};
    return true;
}

static BarrierRole role_of(const CodeRow *row) {
    if (row->class_id != CLASS_BARRIER)
        return NO_BARRIER;
    return starts_with(row->opcode->bytes, "s_barrier_signal") ? SIGNALS : awaits_workgroup(row) ? WAITS : NO_BARRIER;
}

static bool gather(Gathering *gathering, Trace *trace, const WaveList *waves, sqtt_error *err) {
    Barriers *barriers = gathering->barriers;
    gathering->roles = new_array(uint8_t, trace->code.rows.count);
    barriers->by_wave_id = new_array(struct StayRange, trace->index.waves.count);
    if (!gathering->roles || !barriers->by_wave_id)
        return fail_memory(err);
    bool has_any = false;
    for (size_t i = 0; i < trace->code.rows.count; i++)
        has_any |= (gathering->roles[i] = (uint8_t)role_of(&trace->code.rows.items[i])) == WAITS;
    if (has_any && !waves_visit(trace, waves, WAVES_READ_AGAIN, take_wave, gathering, &barriers->base.is_partial, err))
        return false;
    barriers->base.bytes =
        barriers->stays.capacity * sizeof(Stay) + trace->index.waves.count * sizeof(struct StayRange);
    return link_cu(gathering) || fail_memory(err);
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    (void)request;
    Gathering gathering = {.barriers = result, .is_rdna = trace_is_rdna(trace)};
    bool ok = gather(&gathering, trace, waves, err);
    free(gathering.roles);
    vec_free(&gathering.order);
    return ok;
}

static void free_barriers(Result *result) {
    vec_free(&((Barriers *)result)->stays);
    free(((Barriers *)result)->by_wave_id);
}

const Barriers *barriers_of(Trace *trace, const WaveList *waves, sqtt_error *err) {
    static const Analysis analysis = {sizeof(Barriers), NULL, compute, free_barriers};
    WaveList all = {0};
    const Barriers *barriers = NULL;
    if (list_neighbours(trace, waves, share_a_cu, &all))
        barriers = analyse(&analysis, trace, &all, NULL, err);
    else
        fail_memory(err);
    vec_free(&all);
    return barriers;
}
