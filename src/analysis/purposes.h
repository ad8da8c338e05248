/* What each result is for, by where it ends up. */
#pragma once

#include "analysis/values.h"

extern const char *const PURPOSE_NAMES[NO_PURPOSE];

/* Fills in the `ends` of values and rows. False if memory ran out. */
bool find_purposes(Dataflow *flow, const Code *code);
Purpose purpose_of_ends(unsigned ends);
/* NO_PURPOSE unless it is a vector instruction whose result is used. */
Purpose purpose_of_row(const Dataflow *flow, const Code *code, size_t row);
/* By row, the first of the vector instructions of one purpose that feed each other in its block. The caller frees it.
 * NULL if memory ran out. */
int32_t *find_chains(const Dataflow *flow, const Code *code);
