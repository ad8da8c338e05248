/* Which memory instructions each wait retired. */
#pragma once

#include "analysis/analysis.h"

typedef struct {
    WaitLink link;
    bool is_recorded; /* otherwise it was worked out from the wait counters */
} CountedLink;

typedef struct {
    Result base;
    VEC(CountedLink) links; /* by wait, then by load */
} CountedLinks;

/* A wave's links are worked out if it has none recorded, or with `reconstruct` always. */
const CountedLinks *wait_links_of(Trace *trace, const WaveList *waves, bool reconstruct, sqtt_error *err);
