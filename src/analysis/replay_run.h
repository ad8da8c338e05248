/* Runs a schedule: each wave's steps in order, through the units that the waves share. */
#pragma once

#include "analysis/replay_model.h"

/* When a step was ready to issue, issued and ended. */
typedef struct {
    int64_t ready, issue, end;
} StepTimes;

typedef struct {
    double crowding;   /* stretches the service of memory; 1 for none */
    int64_t nudge;     /* delays the second launch */
    StepTimes *times;  /* gets one for each step; may be NULL */
    int64_t *launches; /* with `times`, one for each wave */
} RunSettings;

/* Sets *span to the cycles from the first launch to the last retirement. */
bool run_schedule(const ReplayedCu *cu, const Schedule *schedule, RunSettings settings, Context *context, int64_t *span,
                  sqtt_error *err);

/* For each kind of unit, the nominal cycles of its busiest one. No schedule can be shorter than any of them. */
void find_demands(const ReplayedCu *cu, const Schedule *schedule, int64_t demands[STEP_SCALAR_MEMORY]);
