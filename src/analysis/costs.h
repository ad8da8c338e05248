/* The cost of each row of code. */
#pragma once

#include "analysis/analysis.h"

typedef struct {
    Result base;
    Cost *rows;    /* one for each row of code, then one for lines that the code lacks */
    bool is_known; /* otherwise every figure is MISSING */
} Costs;

/* Which executions count. A zeroed one takes all. */
typedef struct {
    bool is_timed, is_one_occurrence;
    int64_t from, to;   /* of the instruction's `time`, inclusive */
    int64_t occurrence; /* of its line in its wave, from 0 */
} CostScope;

/* If `is_every_wave`, the profiler's own totals serve where the code has all four; otherwise the waves are read. */
const Costs *costs_of(Trace *trace, const WaveList *waves, bool is_every_wave, CostScope scope, sqtt_error *err);
