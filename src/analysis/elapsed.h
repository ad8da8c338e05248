/* The sums of a whole sweep. */
#pragma once

#include "analysis/sweep.h"

const Elapsed *elapsed_of(Trace *trace, const WaveList *waves, MatrixModel model, ScopePlan scopes, sqtt_error *err);
