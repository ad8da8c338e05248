/* What the waves spent in each loop, and around it. */
#pragma once

#include "analysis/flow.h"

/* The last four share out the waves' latency and idle: `elsewhere` is between two entries, or in a wave with none. */
typedef struct {
    int64_t entries, iterations;
    int64_t before, inside, after, elsewhere;
} LoopCost;

typedef struct {
    Result base;
    LoopCost *loops; /* one for each of the flow's */
} LoopCosts;

/* The flow must be that of these waves, or of more. */
const LoopCosts *loop_costs_of(Trace *trace, const WaveList *waves, const Flow *flow, sqtt_error *err);

typedef struct {
    const Wave *wave;
    const Loop *loop;
    int64_t iteration, start, cycles;
} Iteration;

/* A zeroed one is ready. */
typedef struct {
    VEC(Iteration) running; /* one for each loop that the wave is in */
    VEC(Iteration) ended;
} Iterations;

/* Replaces `ended` with the iterations of one wave. False if memory ran out. */
bool iterations_time(Iterations *iterations, const Flow *flow, const TracedWave *traced);
void iterations_free(Iterations *iterations);
