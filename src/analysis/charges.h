/* Splits the cost of instructions by where it was spent: under which scope, on which line, and waiting for what. */
#pragma once

#include "analysis/flow.h"
#include "analysis/wait_counters.h"
#include "model/profile.h"

typedef struct {
    uint32_t node; /* of the scope; ROOT_NODE when scopes are not followed */
    int32_t site;  /* a row of code; from rows.count on, a line that code.json lacks */
    Cost cost;
    int64_t stalls[CAUSE_COUNT];
} Charge;

typedef struct {
    Profile *profile; /* gets the nodes of the scopes */
    bool under_markers, whole_wave;
    const Regions *regions; /* or NULL */
    const Flow *flow;       /* to tell the lines that code.json lacks apart; or NULL */
} ChargePlan;

typedef struct {
    VEC(Charge) items;
    bool is_known, is_partial;
    bool found_scopes;
} Charges;

/* Reads the wave files. The caller frees `items`, also after a failure. */
bool charges_compute(Trace *trace, const Selection *selection, const ChargePlan *plan, Charges *charges,
                     sqtt_error *err);

/* The node of `code_object_N;kernel`, or of as much of that as is known. NO_NODE if memory ran out. */
uint32_t kernel_node(Profile *profile, int64_t code_object, const Text *kernel);
