/* The one accumulator of what instructions cost their waves: by scope, line and cause. */
#pragma once

#include "analysis/causes.h"
#include "trace/instruction.h"

typedef struct {
    uint32_t scope; /* NO_SCOPE when scopes are not followed */
    int32_t site;   /* a row of code; from rows.count on, a line that the code lacks */
    Cause cause;    /* of its stall; CAUSE_UNKNOWN when causes are not followed */
    Cost cost;
    int64_t hidden; /* of its cycles, by the other work of the SIMD; only for waits */
} CostEntry;

typedef VEC(CostEntry) CostEntries;

/* A zeroed one can be started, or freed. */
typedef struct {
    CostEntries entries;
    IntMap numbers;   /* positions in `entries`, from 1 */
    uint32_t *recent; /* by site: the position from 1 that was last found; or 0 */
} CostSums;

/* Empties it. Each call must have the same count of sites. False if memory ran out. */
bool cost_sums_start(CostSums *sums, size_t sites);
void cost_sums_free(CostSums *sums);
/* False if memory ran out. */
bool cost_sums_absorb(CostSums *sums, const CostSums *part);

CostEntry *cost_sums_find(CostSums *sums, uint32_t scope, int32_t site, Cause cause);

/* Adds the entry if it is new. NULL if memory ran out. */
static inline CostEntry *cost_entry(CostSums *sums, uint32_t scope, int32_t site, Cause cause) {
    uint32_t number = sums->recent[site];
    CostEntry *entry = LIKELY(number) ? &sums->entries.items[number - 1] : NULL;
    return LIKELY(entry && entry->scope == scope && entry->cause == cause) ? entry
                                                                           : cost_sums_find(sums, scope, site, cause);
}
