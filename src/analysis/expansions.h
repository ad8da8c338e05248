/* Finds the instructions that a compiler has put around the one that does a function's work. */
#pragma once

#include "analysis/values.h"
#include "isa/idioms.h"

typedef struct {
    Idiom idiom;  /* or NO_IDIOM */
    int32_t core; /* the row that does the work; for rounding, the first */
} Expansion;

/* Fills in one for each row. False if memory ran out. */
bool find_expansions(const Dataflow *flow, const Code *code, Expansion *expansions);
