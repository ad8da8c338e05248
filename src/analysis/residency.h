/* How many waves were resident, over time. */
#pragma once

#include "trace/selection.h"

typedef enum { PER_SE, PER_CU, PER_SIMD, PER_KERNEL } ResidencyScope;

/* In the order of the constants, ended by NULL. */
extern const char *const RESIDENCY_SCOPE_NAMES[];

typedef struct {
    const Wave *wave; /* one of those that it is about */
    int64_t time, waves;
    int64_t duration; /* until the scope's next step; 0 for its last, which has no waves */
} ResidencyStep;

typedef VEC(ResidencyStep) ResidencySteps;

/* Appends the steps of each scope in turn. A wave that never retired stays until its slot's next launch, or its
 * engine's last event. PER_KERNEL adds up the engines, aligned by the clock pairs, or else by their first launches. */
bool residency_compute(Trace *trace, const Selection *selection, ResidencyScope scope, bool per_dispatch,
                       ResidencySteps *steps, sqtt_error *err);
