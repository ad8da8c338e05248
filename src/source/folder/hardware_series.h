/* se<SE>_perfcounter.json and other_simd_se<SE>_<n>.json: what the hardware reported besides the traced waves. */
#pragma once

#include "base/reading.h"
#include "trace/series.h"

/* Whether the name is se<SE>_perfcounter.json. */
bool is_counter_file_name(const char *name, int64_t *se);
bool counter_file_read(CounterSamples *samples, const char *path, int se, const Reading *reading);

/* Sets *cu if the file says which it is. */
bool other_simd_read(NeighbourIssues *issues, int64_t *cu, const char *path, const Reading *reading);
