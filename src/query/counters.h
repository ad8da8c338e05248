#pragma once

#include "analysis/counters.h"
#include "query/filter.h"

/* counters_load, for the engines and CUs that pass the filter. The grid of time does not depend on it. */
bool load_counters(const Trace *trace, const Filter *filter, Counters *counters, sqtt_error *err);
