/* Finds the launch that each traced wave belongs to. The index gives a wave's engine, SIMD, slot and times, but not its
 * compute unit, so the source is asked for that only when those do not settle it. */
#pragma once

#include "trace/trace.h"

typedef VEC(Wave) LooseWaves;

/* Sets `id` in the trace's waves. Traced waves that match no launch are added to `loose`. */
bool match_traced_waves(Trace *trace, const Occupancy *occupancy, LooseWaves *loose, const Reading *reading);
