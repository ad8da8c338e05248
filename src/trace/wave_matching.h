/* Finds the launch that each wave file belongs to. The manifest gives a file's engine, SIMD, slot and times, but
 * not its compute unit, so a file is opened only when those do not settle it. */
#pragma once

#include "trace/trace.h"

typedef VEC(Wave) LooseWaves;

/* Sets `file` in the trace's waves. Files that match no launch become waves in `loose`. */
bool link_wave_files(Trace *trace, const Occupancy *occupancy, LooseWaves *loose, const Reading *reading);
