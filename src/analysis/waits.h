/* The cost of each row of code by cause, and how much of it other work on the SIMD hid. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/wait_counters.h"

typedef struct {
    const CodeRow *code; /* NULL for the lines that the code lacks */
    Cause cause;
    Cost cost;
    int64_t blocked; /* the stall that make_states gives */
    int64_t hidden;  /* of its cycles. These two and the stall are MISSING if the trace has no stalls */
} WaitCost;

typedef struct {
    Result base;
    VEC(WaitCost) rows; /* by row of code, then by cause */
} WaitCosts;

/* Every traced wave of a SIMD can hide a wait, whether or not it is among `waves`. */
const WaitCosts *wait_costs_of(Trace *trace, const WaveList *waves, sqtt_error *err);
