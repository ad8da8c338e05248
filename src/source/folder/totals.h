/* A domain of which only the profiler's totals are here: its code.json, or its stats CSV. */
#pragma once

#include "source/code_objects.h"
#include "trace/source.h"

/* NULL if memory ran out. */
TraceSource *totals_source_new(const FoundFolder *folder, ObjectFiles *objects);
