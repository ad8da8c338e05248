/* Finds a trace's dispatches and builds. That can take files which nothing else needs, so it is done on demand. */
#pragma once

#include "source/inputs.h"

/* Sets `has_dispatches`, with all that Trace and Kernel then have. */
bool inputs_find_dispatches(Inputs *inputs, Trace *trace, sqtt_error *err);
