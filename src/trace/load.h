/* Makes a Trace from what a source indexes. */
#pragma once

#include "trace/trace.h"

/* Takes the source, even on failure. */
Trace *trace_load(Domain *domain, TraceSource *source, sqtt_error *err);
/* Before anything shows or searches the text of its instructions. */
bool trace_complete_text(Trace *trace, sqtt_error *err);
