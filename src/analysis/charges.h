/* Splits the cost of instructions by where it was spent: under which scope, on which line, and waiting for what. */
#pragma once

#include "analysis/flow.h"
#include "analysis/scope_walk.h"
#include "analysis/wait_counters.h"

typedef struct {
    uint32_t scope; /* NO_SCOPE when scopes are not followed */
    int32_t site;   /* a row of code; from rows.count on, a line that the code lacks */
    Cost cost;
    int64_t stalls[CAUSE_COUNT];
} Charge;

typedef struct {
    ScopePlan scopes;
    bool as_states;   /* costs are as make_states gives them, and not as recorded */
    const Flow *flow; /* to tell the lines that the code lacks apart; or NULL */
} ChargePlan;

typedef struct {
    Result base;
    ScopeTree scopes;
    VEC(Charge) items;
    bool is_known;
} Charges;

const Charges *charges_of(Trace *trace, const WaveList *waves, const ChargePlan *plan, sqtt_error *err);
