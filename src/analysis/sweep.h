/* Sweeps all the SIMDs of some waves: added up at once, or as stretches of time a few at a call. The trace must have
 * stalls. */
#pragma once

#include "analysis/simd_sweep.h"

typedef struct {
    Result base;
    ScopeTree scopes;
    Charges charges;
    bool met_unknown_matrix; /* whose windows are left out */
} Elapsed;

const Elapsed *elapsed_of(Trace *trace, const WaveList *waves, ScopePlan scopes, sqtt_error *err);

/* A zeroed one is closed. It must not move while open. */
typedef struct {
    SweepPlan plan;
    ScopeWalk scopes;
    Elapsed found;
    WaveList around; /* all the waves of the SIMDs */
    Charging charging;

    /* Only for stretches of time. */
    SimdSweep simd;
    WaveList on_simd; /* a part of `around`; empty between two SIMDs */
} Sweep;

/* sweep_close is needed even after a failure. */
bool sweep_open(Sweep *sweep, Trace *trace, const WaveList *waves, sqtt_error *err);
/* Replaces `charging.times` with the next stretches, of which there may be none. */
Step sweep_next(Sweep *sweep, sqtt_error *err);
void sweep_close(Sweep *sweep);
