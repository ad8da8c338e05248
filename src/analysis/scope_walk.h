/* Tells under which stack of marker scopes or regions each instruction of a wave ran. */
#pragma once

#include "analysis/regions.h"
#include "trace/wave_stream.h"

#define NO_SCOPE 0U
#define SCOPE_FAILED UINT32_MAX /* memory ran out */

/* A stack of scopes. Those under NO_SCOPE stand for kernels, and have no name. */
typedef struct {
    const Kernel *kernel;
    const Text *name;
    uint32_t parent; /* it comes earlier */
    int64_t calls;
} ScopeNode;

typedef struct {
    VEC(ScopeNode) nodes; /* the first is NO_SCOPE */
    bool has_scopes;      /* and not only kernels */
} ScopeTree;

typedef struct {
    bool under_markers, whole_wave, raw_clock;
    const Regions *regions; /* or NULL */
} ScopePlan;

void describe_scope_plan(const ScopePlan *plan, Buffer *question);

/* From this time on, a wave is in that node. */
typedef struct {
    int64_t time;
    uint32_t node;
} ScopeChange;

typedef VEC(ScopeChange) ScopeChanges;

/* A zeroed walk can be freed. Unless it follows regions, a copy walks by itself, on any thread. */
typedef struct {
    Trace *trace;
    ScopePlan plan;
    ScopeTree *tree;
    IntMap kernel_nodes, children;
    ScopeChanges *changes; /* under markers: by wave id, and empty for a wave that was not asked for */
    bool lacks_records;
    RegionWalk regions;
    uint32_t open[MAX_REGIONS + 1];   /* the kernel's node, then one for each open region */
    const ScopeChanges *wave_changes; /* of the wave in hand; or NULL */
    size_t change;
} ScopeWalk;

/* Only these waves may then be walked. */
bool scope_walk_start(ScopeWalk *walk, Trace *trace, const WaveList *waves, ScopePlan plan, ScopeTree *tree,
                      sqtt_error *err);
void scope_walk_free(ScopeWalk *walk);

void scope_walk_begin_wave(ScopeWalk *walk, const Wave *wave);
/* Makes `change` the last of `wave_changes` that is not after that time. */
void scope_walk_seek(ScopeWalk *walk, int64_t time);
uint32_t scope_walk_follow(ScopeWalk *walk, const Instruction *instruction);

/* If not, every instruction of a wave is in `open[0]`. */
static inline bool scope_walk_has_scopes(const ScopeWalk *walk) {
    return walk->changes || walk->plan.regions;
}

/* The node in which an instruction began, or SCOPE_FAILED. Each matched one of the wave must pass, in order. */
static inline uint32_t scope_walk_step(ScopeWalk *walk, const Instruction *instruction) {
    return scope_walk_has_scopes(walk) ? scope_walk_follow(walk, instruction) : walk->open[0];
}
