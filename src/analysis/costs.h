/* The cost of each row of code. */
#pragma once

#include "query/filter.h"

#define MISSING_COST ((Cost){MISSING, MISSING, MISSING, MISSING})

typedef struct {
    Cost *rows;      /* one for each row of code, then one for lines that code.json lacks */
    bool is_known;   /* otherwise every figure is MISSING */
    bool is_partial; /* some wave files were needed and not there */
} Costs;

/* Which executions count. A zeroed one takes all. */
typedef struct {
    bool is_timed, is_one_occurrence;
    int64_t from, to;   /* of the instruction's `time`, inclusive */
    int64_t occurrence; /* of its line in its wave, from 0 */
} CostScope;

/* From code.json if it has all four totals and no wave is left out; otherwise from the wave files.
 * The caller frees `rows`, also after a failure. */
bool costs_compute(Trace *trace, const Selection *selection, CostScope scope, Costs *costs, sqtt_error *err);
