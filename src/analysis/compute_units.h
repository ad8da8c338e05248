/* The traced waves of some compute units, in the store for any thread to read, and who met at each barrier. Charges
 * stand on this. */
#pragma once

#include "analysis/analysis.h"

/* The waves of a workgroup leave a barrier within this many cycles of each other. */
enum { RELEASE_SLACK = 16 };

typedef struct {
    Wave *wave;
    Wave *last; /* to arrive; NULL if that is on a SIMD that was not traced */
    int64_t arrived, released;
    uint32_t row;
    uint32_t group; /* shared by the stays that one barrier released */
} Stay;

typedef struct {
    const Stay *next, *end;
} StayWalk;

typedef struct {
    Result base;
    WaveList waves;    /* in the order of the trace */
    bool has_barriers; /* in the code */
    VEC(Stay) stays;   /* by wave, then by time */
    struct StayRange {
        size_t first, end;
    } * by_wave_id;
} ComputeUnits;

/* Of every traced wave on the compute units of these. */
const ComputeUnits *compute_units_of(Trace *trace, const WaveList *waves, sqtt_error *err);

static inline StayWalk stays_of(const ComputeUnits *units, const Wave *wave) {
    struct StayRange range = units->by_wave_id[wave->id];
    return range.end ? (StayWalk){units->stays.items + range.first, units->stays.items + range.end} : (StayWalk){0};
}

/* The other wave that a wave in a barrier at that time is waiting for, or NULL. The times must not fall. */
static inline Wave *late_wave_at(StayWalk *walk, int64_t time) {
    while (walk->next != walk->end && walk->next->released <= time)
        walk->next++;
    return walk->next != walk->end && walk->next->last != walk->next->wave ? walk->next->last : NULL;
}
