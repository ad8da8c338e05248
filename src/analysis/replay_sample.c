#include "analysis/replay_sample.h"

#include "analysis/compute_units.h"

static const StoredWave *stored(const Trace *trace, const Wave *wave) {
    return &trace->domain->stored[wave->id];
}

/* Whether the compute unit had another traced wave of the dispatch. */
static bool lacks_neighbours(const Trace *trace, const WaveList *own) {
    const Wave *wave = own->items[0];
    size_t count = 0;
    while (wave > trace->waves.items && share_a_cu(wave - 1, own->items[0]))
        wave--;
    for (; wave < trace->waves.items + trace->waves.count && share_a_cu(wave, own->items[0]); wave++)
        count += wave->dispatch == own->items[0]->dispatch;
    return count > own->count;
}

static const char *fault_of_waves(const Trace *trace, const WaveList *waves) {
    for (size_t i = 0; i < waves->count; i++) {
        const Wave *wave = waves->items[i];
        if (wave_is_absent(wave))
            return "wave files are absent";
        if (trace_find_engine(trace, wave->se)->lost_data || (wave->is_launched && !wave->is_retired))
            return "the trace lost data, or ends early";
        if (wave_lacks_instructions(trace, wave) || stored(trace, wave)->facts.unmatched.count ||
            stored(trace, wave)->facts.unknown_line.count)
            return "some instructions are damaged, or matched to no code";
    }
    for (size_t first = 0; first < waves->count;) {
        WaveList own = waves_of_cu(waves, first);
        if (lacks_neighbours(trace, &own))
            return "only some waves of a CU were chosen or traced";
        first += own.count;
    }
    return NULL;
}

static const char *fault_of_code(const Trace *trace) {
    if (!trace->targets || trace->generation->traces_one_simd || trace->generation->durations_overlap)
        return "the replay is for gfx9, and has been held against no other GPU";
    if (!trace->index.has.stalls)
        return "this layout records no stalls";
    if (!trace->code.rows.count)
        return "there is no code";
    for (size_t i = 0; i < trace->code.rows.count; i++)
        if (trace->code.rows.items[i].matrix_cycles < 0)
            return "the cycles of a matrix instruction are not known; --cycles gives them";
    return NULL;
}

bool check_replayable(Trace *trace, const WaveList *waves, const char **reason, sqtt_error *err) {
    bool lacks_some = false;
    if ((*reason = fault_of_code(trace)))
        return true;
    if (!waves_store(trace, waves, &lacks_some, err))
        return false;
    *reason = fault_of_waves(trace, waves);
    return true;
}

int64_t count_instructions(const Trace *trace, const WaveList *waves) {
    int64_t count = 0;
    for (size_t i = 0; i < waves->count; i++)
        count += stored(trace, waves->items[i])->facts.total.hits;
    return count;
}

WaveList waves_of_cu(const WaveList *waves, size_t first) {
    size_t end = first + 1;
    while (end < waves->count && share_a_cu(waves->items[first], waves->items[end]))
        end++;
    return (WaveList){.items = waves->items + first, .count = end - first};
}

static int by_cu_and_launch(const void *left, const void *right) {
    const Wave *a = *(Wave *const *)left, *b = *(Wave *const *)right;
    if (!share_a_cu(a, b))
        return compare_i64(a - b, 0);
    return a->start != b->start ? compare_i64(a->start, b->start) : compare_i64(a->id, b->id);
}

/* Waves are of one workgroup if they first met at the same barrier. False if memory ran out. */
static bool cut_between_workgroups(const Trace *trace, const ComputeUnits *units, WaveList *waves, int64_t most) {
    IntMap group_ends = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < waves->count; i++) {
        StayWalk stays = stays_of(units, waves->items[i]);
        ok = stays.next == stays.end || intmap_put(&group_ends, stays.next->group, i + 1);
    }
    size_t kept = 0, needed = 0;
    int64_t count = 0, first_end = INT64_MAX;
    for (size_t i = 0; ok && i < waves->count; i++) {
        const Wave *wave = waves->items[i];
        StayWalk stays = stays_of(units, wave);
        count += stored(trace, wave)->facts.total.hits;
        first_end = min_i64(first_end, wave->stop);
        if (kept && count > most)
            break;
        needed = max_size(needed, stays.next == stays.end ? 0 : intmap_get(&group_ends, stays.next->group));
        if (needed <= i + 1 && (i + 1 == waves->count || waves->items[i + 1]->start >= first_end))
            kept = i + 1;
    }
    intmap_free(&group_ends);
    waves->count = kept;
    return ok;
}

bool keep_sample(Trace *trace, WaveList *waves, int64_t most_instructions, sqtt_error *err) {
    /* This is asked while the waves are still in the trace's order, and only if it may be needed. */
    const ComputeUnits *units = NULL;
    if (count_instructions(trace, waves) > most_instructions && !(units = compute_units_of(trace, waves, err)))
        return false;
    vec_sort(waves, by_cu_and_launch);
    size_t kept = 0;
    for (int64_t count = 0; kept < waves->count;) {
        WaveList own = waves_of_cu(waves, kept);
        if ((count += count_instructions(trace, &own)) > most_instructions)
            break;
        kept += own.count;
    }
    waves->count = kept ? kept : waves_of_cu(waves, 0).count;
    bool ok = kept || !units || cut_between_workgroups(trace, units, waves, most_instructions) || fail_memory(err);
    result_release(units);
    return ok;
}
