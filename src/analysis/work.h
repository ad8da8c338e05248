/* The work that waves did, what it asked of each unit, and how long their loads were in flight. */
#pragma once

#include "analysis/flow.h"
#include "analysis/scope_walk.h"
#include "analysis/wait_sums.h"
#include "analysis/work_row.h"

/* What a row is about, within a dispatch. A loop or a scope leaves out those inside it. */
typedef enum { WORK_PER_DISPATCH, WORK_PER_CU, WORK_PER_LOOP, WORK_PER_SCOPE } WorkSplit;

typedef struct {
    Result base;
    VEC(WorkRow) rows;
    WaitSums waits; /* only per dispatch; they come from the same pass */
} Work;

typedef struct {
    WorkSplit split;
    const int *wave_sizes; /* see bytes_of_row */
    const Flow *flow;      /* per loop */
    ScopePlan scopes;      /* per scope */
} WorkPlan;

/* The trace must have its dispatches and its code. Without stalls, only `waits` means anything. */
const Work *work_of(Trace *trace, const WaveList *waves, const WorkPlan *plan, sqtt_error *err);
