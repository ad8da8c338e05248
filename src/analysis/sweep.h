/* Charges each cycle in which a traced SIMD held a wave once, to the instruction that is behind it. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/blame.h"

typedef struct {
    Result base;
    ScopeTree scopes;
    Blames blames;
    bool met_unknown_matrix; /* whose windows are left out */
} Elapsed;

static inline void elapsed_free(Elapsed *elapsed) {
    vec_free(&elapsed->scopes.nodes);
    vec_free(&elapsed->blames);
}

typedef struct {
    MatrixModel model;
    ScopePlan scopes;
    Spans *spans; /* if not NULL, the charges are listed here and not added up */
} SweepPlan;

typedef struct Sweep Sweep;

/* Every traced wave of a SIMD takes part, and a cycle counts if it falls to one of `waves`. The trace must have stalls.
 * `elapsed` starts zeroed, and is the caller's to free. */
Sweep *sweep_open(Trace *trace, const WaveList *waves, const SweepPlan *plan, Elapsed *elapsed, sqtt_error *err);
/* Goes on to the next wave's beginning, or to the end of a SIMD. */
Step sweep_next(Sweep *sweep, sqtt_error *err);
/* It may be NULL. */
void sweep_close(Sweep *sweep);
