/* The cost of each row of code by cause, and how much of it other work on the SIMD hid. */
#pragma once

#include "analysis/analysis.h"
#include "analysis/cost_sums.h"

typedef struct {
    Result base;
    /* By row of code, then by cause. Their `stall` is the one that make_states gives. That and `hidden` are MISSING if
     * the trace has no stalls. */
    CostEntries entries;
} WaitCosts;

/* Every traced wave of a SIMD can hide a wait, whether or not it is among `waves`. */
const WaitCosts *wait_costs_of(Trace *trace, const WaveList *waves, sqtt_error *err);
