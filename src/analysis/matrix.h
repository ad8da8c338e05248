/* How busy each SIMD's matrix unit was, and what its waves did while it was not. */
#pragma once

#include "analysis/flow.h"
#include "base/intervals.h"

/* What can keep the unit idle, in the order that decides between the waves of a SIMD. The rest is "other". */
typedef enum {
    STARVED_BY_MEMORY_WAIT,
    STARVED_BY_LDS_WAIT,
    STARVED_BY_BARRIER,
    STARVED_BY_MEMORY_ISSUE,
    STARVED_BY_VALU,
    STARVERS
} Starver;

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

/* The flow must be that of these waves, or of more. `main_loop` may be NO_LOOP. */
const MatrixUse *matrix_use_of(Trace *trace, const WaveList *waves, const Flow *flow, int32_t main_loop,
                               sqtt_error *err);
