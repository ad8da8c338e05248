/* The part of a trace's code that some waves ran in. A domain can list thousands of other kernels. */
#pragma once

#include "analysis/costs.h"

typedef struct {
    Result base;
    Code code;     /* it borrows everything, and its rows are only those from `first` to the part's end */
    size_t first;  /* in the trace's code */
    bool *has_run; /* by function, after one for the rows that are in none; NULL if the part is all the code */
} CodePart;

/* It is all the code if `waves` is NULL, or if they ran none of it or some that has no function. `are_all` is as
 * CostPlan.may_take_totals. */
const CodePart *code_part_of(Trace *trace, const WaveList *waves, bool are_all, sqtt_error *err);

/* The part can hold more rows than it lists: those between its functions, and those that they may go on into. */
static inline bool part_lists(const CodePart *part, size_t row) {
    return !part->has_run || part->has_run[part->code.rows.items[row].function + 1];
}

/* With sites that count from the part's first row. It borrows from `flow`. */
static inline Flow flow_in_part(const Flow *flow, const CodePart *part) {
    Flow own = *flow;
    own.sites.items += part->first;
    own.sites.count = part->code.rows.count;
    return own;
}
