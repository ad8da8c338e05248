/* How long each dispatch of a trace took. The launches cover every compute unit of a traced engine. */
#pragma once

#include "trace/selection.h"

/* Why a time is too short or missing; the first that applies. */
typedef enum {
    TIME_IS_WHOLE,
    TIME_LACKS_LAUNCHES,
    TIME_LOST_DATA,
    TIME_LACKS_RETIRE,
    TIME_IS_CUT,
    TIME_LACKS_START,
    TIME_LACKS_WAVES
} TimeFault;

typedef struct {
    int64_t cycles; /* on the engine where it took longest, from its first launch to its last retire; or MISSING */
    int64_t busy;   /* the same, but selected dispatches share equally each cycle in which several ran */
    int64_t held;   /* the most cycles in which one engine held a wave of it; only if it has no record */
    int64_t engines, cus, launched;   /* that got a wave of it; its waves on them */
    int64_t selected, listed, traced; /* its selected waves; those with an id; those whose instructions are there */
    int64_t simds;                    /* of the last */
    const Wave *last_launched;        /* in the order of places */
    TimeFault fault;
    bool has_waves;     /* on any engine, selected or not */
    bool is_uncertain;  /* it has no record, and gaps that suggest several dispatches */
    bool is_overlapped; /* by another dispatch */
    bool has_queued;    /* a wave of it began after another on its engine had retired */
} KernelTime;

typedef struct {
    KernelTime *times;      /* one for each of the trace's dispatches; for the caller to free */
    int64_t engines, simds; /* the selected engines that were traced; their SIMDs that ran a wave */
} KernelTimes;

/* The trace must have its dispatches. A time is that of all the dispatch's waves on the selected engines, whichever
 * waves are selected. False if memory ran out. */
bool kernel_times_compute(Trace *trace, const Selection *selection, KernelTimes *result);
