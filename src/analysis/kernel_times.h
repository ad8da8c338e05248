/* How long each kernel of a trace took. The launches cover every compute unit of a traced engine. */
#pragma once

#include "trace/selection.h"

/* Why a time is too short or missing; the first that applies. */
typedef enum { TIME_IS_WHOLE, TIME_LACKS_LAUNCHES, TIME_LOST_DATA, TIME_LACKS_RETIRE, TIME_LACKS_START } TimeFault;

typedef struct {
    const Text *kernel; /* or NULL */
    int64_t cycles;     /* on the engine where it took longest, from its first launch to its last retire; or MISSING */
    int64_t engines, launched;
    int64_t selected, listed, traced; /* its selected waves; those with an id; those whose instructions are there */
    int64_t simds;                    /* of the last */
    TimeFault fault;
} KernelTime;

typedef VEC(KernelTime) KernelTimes;

/* Kernels of one name are one. A kernel's time is that of all its waves on the selected engines, whichever waves are
 * selected. False if memory ran out. */
bool kernel_times_compute(Trace *trace, const Selection *selection, KernelTimes *times);
