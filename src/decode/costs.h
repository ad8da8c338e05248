/* The cost of each row of code. */
#pragma once

#include "decode/selection.h"

#define MISSING_COST ((Cost){MISSING, MISSING, MISSING, MISSING})

typedef struct {
    Cost *rows;      /* one for each row of code, then one for lines that code.json lacks */
    bool is_known;   /* otherwise every figure is MISSING */
    bool is_partial; /* some wave files were needed and not there */
} Costs;

/* From code.json if it has all four totals and no wave is left out; otherwise from the wave files.
 * The caller frees `rows`, also after a failure. */
bool costs_compute(Trace *trace, const Selection *selection, Costs *costs, sqtt_error *err);
