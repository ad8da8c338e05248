/* Follows regions through a wave's instructions. They nest in the order in which they open; one that outlasts the
 * region around it is closed with that, and opened again. */
#pragma once

#include "analysis/region_spec.h"
#include "trace/trace.h"

/* A bit for each region. */
typedef struct {
    uint16_t opens, closes;
} RegionRule;

/* A zeroed walk can be freed. */
typedef struct {
    Trace *trace;
    const Regions *regions;
    RegionRule *rules;            /* by row */
    uint16_t lasting, by_barrier; /* those that stay open until closed; and the one for barriers */
    uint16_t active, closing;
    int32_t last_barrier; /* a row */
    int depth;
    struct {
        int region;
        const FuncmapEntry *entry;
    } open[MAX_REGIONS];
    bool failed; /* memory ran out */
} RegionWalk;

bool region_walk_start(RegionWalk *walk, Trace *trace, const Regions *regions);
void region_walk_begin_wave(RegionWalk *walk);
void region_walk_free(RegionWalk *walk);

/* Makes `open` the regions that hold the next instruction, whose row is not UNMATCHED_ROW. Gives how many of them are
 * the same calls as for the instruction before. */
int region_walk_step(RegionWalk *walk, const Instruction *instruction);
