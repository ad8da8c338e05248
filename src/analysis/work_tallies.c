#include "analysis/work_tallies.h"

WorkTally *work_tally(WorkTallies *tallies, uint64_t key, const WorkRow *naming) {
    WorkTally *tally = intmap_get_pointer(&tallies->by_key, key);
    if (tally)
        return tally;
    if (!vec_reserve(&tallies->list, tallies->list.count + 1) || !(tally = new_zeroed(WorkTally)))
        return NULL;
    tallies->list.items[tallies->list.count++] = tally;
    tally->key = key;
    tally->row = (WorkRow){
        .dispatch = naming->dispatch, .on_cu = naming->on_cu, .header = naming->header, .scope = naming->scope};
    return intmap_put_pointer(&tallies->by_key, key, tally) ? tally : NULL;
}

bool work_tally_absorb(WorkTally *tally, const WorkTally *part) {
    for (int figure = 0; figure < WORK_FIGURE_COUNT; figure++)
        tally->row.figures[figure] = add_capped(tally->row.figures[figure], part->row.figures[figure]);
    tally->row.squared_flops += part->row.squared_flops;
    tally->row.squared_bytes += part->row.squared_bytes;
    tally->unknown |= part->unknown;
    for (size_t i = 0; i < part->latencies.count; i++)
        if (!vec_push(&tally->latencies, part->latencies.items[i]))
            return false;
    return intervals_absorb(&tally->held, &part->held) && intervals_absorb(&tally->loading, &part->loading);
}

static int by_value(const void *left, const void *right) {
    return compare_i64(*(const int64_t *)left, *(const int64_t *)right);
}

WorkRow work_tally_row(WorkTally *tally) {
    WorkRow row = tally->row;
    vec_sort(&tally->latencies, by_value);
    row.median_latency = tally->latencies.count ? tally->latencies.items[(tally->latencies.count - 1) / 2] : MISSING;
    row.figures[WORK_TIMED_LOADS] = (int64_t)tally->latencies.count;
    for (int figure = 0; figure < WORK_FIGURE_COUNT; figure++)
        if (tally->unknown >> figure & 1 || row.figures[figure] == INT64_MAX)
            row.figures[figure] = MISSING;
    return row;
}

void work_tallies_free(WorkTallies *tallies) {
    for (size_t i = 0; i < tallies->list.count; i++) {
        WorkTally *tally = tallies->list.items[i];
        vec_free(&tally->held);
        vec_free(&tally->loading);
        vec_free(&tally->vector);
        vec_free(&tally->latencies);
        free(tally);
    }
    vec_free(&tallies->list);
    intmap_free(&tallies->by_key);
}
