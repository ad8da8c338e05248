/* A kernel's main loop is the one with the most elapsed cycles of its own, without those of the loops inside it. */
#pragma once

#include "analysis/flow.h"

typedef struct {
    Result base;
    bool *is_main;   /* of some kernel; for each of the flow's loops */
    int32_t longest; /* of those; or NO_LOOP */
} MainLoops;

/* The flow must be that of these waves. A trace that has no charges goes by the cycles summed over its waves. */
const MainLoops *main_loops_of(Trace *trace, const WaveList *waves, const Flow *flow, sqtt_error *err);
