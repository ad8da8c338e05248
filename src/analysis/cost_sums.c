#include "analysis/cost_sums.h"

#include "base/hash.h"

bool cost_sums_start(CostSums *sums, size_t sites) {
    for (size_t i = 0; i < sums->entries.count; i++)
        sums->recent[sums->entries.items[i].site] = 0;
    sums->entries.count = 0;
    intmap_clear(&sums->numbers);
    if (!sums->recent)
        sums->recent = new_array(uint32_t, sites);
    return sums->recent != NULL;
}

void cost_sums_free(CostSums *sums) {
    vec_free(&sums->entries);
    intmap_free(&sums->numbers);
    free(sums->recent);
    sums->recent = NULL;
}

CostEntry *cost_sums_find(CostSums *sums, uint32_t scope, int32_t site, Cause cause) {
    uint64_t key = hash_pair((uint64_t)scope << 32 | (uint32_t)site, cause), number = intmap_get(&sums->numbers, key);
    if (!number) {
        number = sums->entries.count + 1;
        if (!vec_push(&sums->entries, (CostEntry){scope, site, cause, .hidden = 0}) ||
            !intmap_put(&sums->numbers, key, number))
            return NULL;
    }
    sums->recent[site] = (uint32_t)number;
    return &sums->entries.items[number - 1];
}

bool cost_sums_absorb(CostSums *sums, const CostSums *part) {
    for (size_t i = 0; i < part->entries.count; i++) {
        const CostEntry *own = &part->entries.items[i];
        CostEntry *sum = cost_entry(sums, own->scope, own->site, own->cause);
        if (!sum)
            return false;
        sum->cost = costs_added(sum->cost, own->cost);
        sum->hidden += own->hidden;
    }
    return true;
}
