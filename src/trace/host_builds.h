/* Tells the builds and shapes of a host-side trace apart. */
#pragma once

#include "trace/host_trace.h"

/* Gives the shape of each kernel's command its `build` and `label`, and counts the durations that are far from those of
 * their repeats. `origin` is for that diagnostic. False if memory ran out. */
bool host_builds_find(HostTrace *trace, const char *origin, const Reading *reading);
