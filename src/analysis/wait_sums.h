/* Dependencies added up, for each memory instruction and the waits around it. */
#pragma once

#include "analysis/dependencies.h"

/* A sum of cycles is MISSING until it has a term. */
typedef struct {
    const CodeRow *code, *wait, *counted_wait, *gap_wait;
    int64_t hits, waited, flight;
    int64_t held, held_cover, held_flight; /* of the times that it was its wait's newest */
    int64_t needless;                      /* the times that the counted wait retired nothing */
    int64_t idle, idle_gaps;               /* of the gaps before it in which the wave had no load in flight */
    size_t next;                           /* the number of another of its instruction, from 1; or 0 */
} WaitSum;

/* A zeroed one is empty. */
typedef struct {
    VEC(WaitSum) sums;
    IntMap firsts; /* by instruction */
} WaitSums;

/* These give false if memory ran out. */
bool wait_sums_add(WaitSums *sums, const Dependencies *dependencies);
bool wait_sums_absorb(WaitSums *sums, const WaitSums *part);
void wait_sums_free(WaitSums *sums);
