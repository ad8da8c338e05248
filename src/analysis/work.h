/* The work that waves did, what it asked of each unit, and how long their loads were in flight. */
#pragma once

#include "analysis/flow.h"
#include "analysis/scope_walk.h"

/* What a row is about, within a dispatch. A loop or a scope leaves out those inside it. */
typedef enum { WORK_PER_DISPATCH, WORK_PER_CU, WORK_PER_LOOP, WORK_PER_SCOPE } WorkSplit;

/* Figures that add up over waves, SIMDs or compute units. */
typedef enum {
    WORK_WAVES,
    WORK_INSTRUCTIONS,
    WORK_MATRIX_FLOPS,
    WORK_MATRIX_CYCLES,
    WORK_VECTOR_CYCLES,
    WORK_LOAD_BYTES,
    WORK_STORE_BYTES, /* with atomics */
    WORK_SCRATCH_BYTES,
    WORK_LDS_BYTES,
    WORK_BYTE_CYCLES, /* each load's bytes, times its cycles in flight */
    WORK_TIMED_LOADS,
    WORK_CUS,
    WORK_CU_CYCLES,      /* in which a compute unit held one of the waves */
    WORK_SIMD_CYCLES,    /* those, for each of its SIMDs whose waves were all counted or that had none */
    WORK_LOADING_CYCLES, /* those of them with a load in flight */
    WORK_FIGURE_COUNT
} WorkFigure;

typedef struct {
    uint32_t dispatch;
    const Wave *on_cu;                   /* per CU: one of its waves */
    int64_t header;                      /* per loop: MISSING outside them all */
    const Text *scope;                   /* per scope: NULL outside them all */
    int64_t figures[WORK_FIGURE_COUNT];  /* MISSING if an opcode that ran does not say its part */
    int64_t median_latency;              /* or MISSING */
    double squared_flops, squared_bytes; /* added up over the waves, to tell how they differ */
} WorkRow;

typedef struct {
    Result base;
    VEC(WorkRow) rows;
} Work;

typedef struct {
    WorkSplit split;
    const int *wave_sizes; /* see bytes_of_row */
    const Flow *flow;      /* per loop */
    ScopePlan scopes;      /* per scope */
} WorkPlan;

/* The trace must have its dispatches, its code, and stalls. */
const Work *work_of(Trace *trace, const WaveList *waves, const WorkPlan *plan, sqtt_error *err);
