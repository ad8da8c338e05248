/* How busy each SIMD's matrix unit was, and what its waves did while it was not. */
#pragma once

#include "analysis/flow.h"
#include "analysis/matrix_cycles.h"
#include "analysis/wait_counters.h"
#include "base/intervals.h"

/* The causes before this one can starve the unit; whatever they leave is "other". */
enum { STARVERS = CAUSE_MATRIX };

typedef struct {
    const Wave *wave; /* any of the SIMD */
    int64_t header;   /* of the main loop; or MISSING */
    int64_t busy, span, loop_busy, loop_span, starved[STARVERS], other;
    int64_t waves, instructions;
    int64_t unknown; /* instructions whose cycles are not known */
    size_t first_held, held_count;
} MatrixUnit;

typedef struct {
    Result base;
    VEC(MatrixUnit) units;
    Intervals held; /* unit by unit, the times that count as starved by a barrier */
} MatrixUse;

/* The flow must be that of these waves, or of more. */
const MatrixUse *matrix_use_of(Trace *trace, const WaveList *waves, const Flow *flow, MatrixModel model,
                               sqtt_error *err);
