/* Charges each cycle in which one SIMD held a wave once, to the instruction that is behind it. */
#pragma once

#include "analysis/charges.h"
#include "analysis/compute_units.h"

/* What the SIMDs of a sweep share. */
typedef struct {
    const ComputeUnits *units;
    ScopeWalk *scopes;
    const bool *is_selected; /* by wave id. Every wave takes part, and only the cycles of these count */
} SweepPlan;

/* A wave on the SIMD. */
typedef struct {
    const Wave *wave;
    Pieces pieces;
    const Piece *issue;   /* the first whose issue has not stopped */
    const Piece *blocked; /* the last that was charged while the SIMD was blocked */
    StayWalk stays;
    bool is_selected;
} Resident;

/* The waves come by age, and only those that are resident are held. A zeroed one can begin, or be freed. */
typedef struct {
    SweepPlan plan;
    Charging *charging;
    bool matrix_queues;
    PieceReader reader;
    Pieces incoming; /* of the wave that was read last, until it is resident */
    WaveList waves;
    size_t next_wave;
    bool met_unmatched; /* instructions, which are missing from their wave's life or pass for idle */

    int64_t now;
    int64_t emptied;    /* when the last resident ends */
    VEC(Resident) held; /* the residents, oldest first; then spare ones, whose arrays are used again */
    size_t resident_count;
    MatrixWindow window; /* the last that opened */
    MatrixWindows coming, merged;
    size_t next_window;
} SimdSweep;

/* False if memory ran out. */
bool simd_sweep_begin(SimdSweep *sweep, SweepPlan plan, const WaveList *waves, Charging *charging);
/* Charges the cycles up to the next wave's beginning; after the last wave, all the rest, and gives STEP_END. */
Step simd_sweep_next(SimdSweep *sweep, sqtt_error *err);
void simd_sweep_free(SimdSweep *sweep);
