/* What instructions cost their waves: on which line, and as far as is asked, under which scope and waiting for what. */
#pragma once

#include "analysis/cost_sums.h"
#include "analysis/flow.h"
#include "analysis/scope_walk.h"

/* Which executions count. A zeroed one takes all. */
typedef struct {
    bool is_timed, is_one_occurrence;
    int64_t from, to;   /* of the instruction's `time`, inclusive */
    int64_t occurrence; /* of its line in its wave, from 0 */
} CostScope;

/* A zeroed one gives the recorded costs of each line. */
typedef struct {
    CostScope executions;
    ScopePlan scopes;
    bool as_states;       /* costs are as make_states gives them, and are split by cause */
    bool may_take_totals; /* these are all the waves, so the profiler's own totals can stand for them */
    const Flow *flow;     /* to tell the lines that the code lacks apart; or NULL */
} CostPlan;

typedef struct {
    Result base;
    ScopeTree scopes;
    CostEntries entries; /* empty if the profiler's totals were taken */
    Cost *rows;          /* their sums: one for each row of code, then one for lines that the code lacks */
    bool is_known;       /* otherwise every figure of `rows` is MISSING */
} Costs;

const Costs *costs_of(Trace *trace, const WaveList *waves, const CostPlan *plan, sqtt_error *err);
