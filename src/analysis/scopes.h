/* Follows each wave's stack through its markers, and gives the scopes as they close. */
#pragma once

#include "analysis/markers.h"

typedef struct {
    Wave *wave;
    const FuncmapEntry *entry;
    const Text *parent; /* the name of the scope around it; or NULL */
    int64_t start, stop, cycles, self;
    int32_t depth;
    bool open;      /* it was never left */
    bool recursive; /* a scope around it has the same name */
} Scope;

typedef VEC(Scope) Scopes;

typedef struct {
    Scope scope;
    const Text *name;
    size_t held_before;
} OpenScope;

typedef struct {
    VEC(OpenScope) open;
    Scopes held;
    IntMap deep_names; /* by text id: 1 + how many of the deep scopes have it */
    int64_t last_time; /* of a scope marker */
} ScopeStack;

/* A zeroed tracker is ready. Among scopes that start on one cycle, the outer comes first, as viewers need. */
typedef struct {
    bool whole_wave;        /* open scopes run to the wave's retire */
    VEC(ScopeStack) stacks; /* by slot */
    Scopes closed;
} ScopeTracker;

/* Replaces `closed` with the scopes that these markers close. False if memory ran out. */
bool scopes_follow(ScopeTracker *tracker, const Marker *markers, size_t count);
void scopes_free(ScopeTracker *tracker);
