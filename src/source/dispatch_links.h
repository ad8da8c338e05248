/* Which dispatches of a host-side trace a domain holds. Every run numbers its dispatches from 1, and some traces are
 * numbered by region, so the number in a name proves nothing alone. */
#pragma once

#include "source/inputs.h"

/* What the host saw of one dispatch. */
typedef struct {
    const Text *kernel; /* NULL if it is not linked */
    int64_t id;
    LaunchShape shape;
} HostDispatch;

typedef struct {
    int64_t agent, number; /* from the domain's name; or MISSING */
    const HostRun *run;    /* NULL unless the ids show that it is of this run */
    const char *evidence;  /* for the link, or against it; NULL if there is no run to link to */
    size_t count;          /* of the next: one for each of the trace's dispatches, and at least one */
    HostDispatch dispatches[];
} DispatchLink;

/* It lasts as long as `inputs`. NULL on failure. */
const DispatchLink *link_dispatches(Inputs *inputs, Trace *trace, sqtt_error *err);
/* The handle of a domain's GPU; or MISSING. */
int64_t agent_of_domain(const Inputs *inputs, const Domain *domain);

/* NULL unless the dispatch of that number, from 1, is linked. */
static inline const HostDispatch *linked_dispatch(const DispatchLink *link, size_t number) {
    return link && number <= link->count && link->dispatches[number - 1].kernel ? &link->dispatches[number - 1] : NULL;
}
