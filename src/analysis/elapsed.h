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

/* Every traced wave of a SIMD takes part, and a cycle counts if it falls to one of `waves`. The trace must have stalls.
 */
const Elapsed *elapsed_of(Trace *trace, const WaveList *waves, MatrixModel model, ScopePlan scopes, sqtt_error *err);
