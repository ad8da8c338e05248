/* Follows each register over the flow graph. */
#pragma once

#include "analysis/values.h"

/* Given the graph and the uses, it fills in the values, their lifetimes, and the counts of live registers. */
bool follow_registers(Dataflow *flow, Context *context, sqtt_error *err);
