/* What the last wave to arrive was doing, while a barrier starved a matrix unit. */
#pragma once

#include "analysis/charges.h"
#include "analysis/matrix.h"

typedef struct {
    Result base;
    Charges charges; /* they add up to the units' starved[STARVED_BY_BARRIER] */
} LateWaves;

/* The use must be that of these waves. */
const LateWaves *late_waves_of(Trace *trace, const WaveList *waves, const MatrixUse *use, sqtt_error *err);
