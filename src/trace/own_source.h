/* The place in an instruction's chain of inlined calls that is the user's own. */
#pragma once

#include "trace/trace.h"

/* Fills `own_source` in each row of the code. False if memory ran out. */
bool find_own_sources(Trace *trace);
