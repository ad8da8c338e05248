/* The figures of some work. */
#pragma once

#include "trace/trace.h"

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
