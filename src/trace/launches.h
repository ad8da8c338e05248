/* Makes wave instances from the starts and ends that a source lists. */
#pragma once

#include "trace/trace.h"

/* Fills the trace's kernels, waves and slots. */
bool launches_build(Trace *trace, const Occupancy *occupancy, const Reading *reading);
