/* Splits the cost of instructions by where it was spent: under which scope, on which line, and waiting for what. */
#pragma once

#include "analysis/flow.h"
#include "analysis/region_spec.h"
#include "analysis/wait_counters.h"

#define NO_SCOPE 0U

/* A stack of scopes. Those under NO_SCOPE stand for kernels, and have no name. */
typedef struct {
    const Kernel *kernel;
    const Text *name;
    uint32_t parent; /* it comes earlier */
    int64_t calls;
} ScopeNode;

typedef struct {
    uint32_t scope; /* NO_SCOPE when scopes are not followed */
    int32_t site;   /* a row of code; from rows.count on, a line that the code lacks */
    Cost cost;
    int64_t stalls[CAUSE_COUNT];
} Charge;

typedef struct {
    bool under_markers, whole_wave, raw_clock;
    const Regions *regions; /* or NULL */
    const Flow *flow;       /* to tell the lines that the code lacks apart; or NULL */
} ChargePlan;

typedef struct {
    Result base;
    VEC(ScopeNode) scopes; /* the first is NO_SCOPE */
    VEC(Charge) items;
    bool is_known, found_scopes;
} Charges;

const Charges *charges_of(Trace *trace, const WaveList *waves, const ChargePlan *plan, sqtt_error *err);
