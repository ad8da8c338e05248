/* Which dispatch of a host-side trace a trace folder holds. Every run numbers its dispatches from 1, so the number
 * alone proves nothing. */
#pragma once

#include "source/inputs.h"
#include "trace/trace.h"

typedef struct {
    int64_t agent, dispatch; /* from the folder's name; or MISSING */
    const HostRun *run;      /* NULL unless the ids show that it is of this run */
    const char *evidence;    /* for the link, or against it; NULL if there is no run to link to */
    LaunchShape shape;       /* valid with a run */
    const Text *kernel;
} DispatchLink;

bool link_dispatch(Inputs *inputs, const Trace *trace, const Text *kernel_filter, DispatchLink *link, sqtt_error *err);
/* Whether a host-side trace could have this name for the kernel. */
bool kernel_is_named(const Trace *trace, const Kernel *kernel, const Text *dispatched);
