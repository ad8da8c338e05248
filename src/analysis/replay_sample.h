/* Which waves of a dispatch can be replayed, and which of those fit a budget. */
#pragma once

#include "trace/trace.h"

/* Sets *reason to why the waves, which are a dispatch's, cannot be replayed; or to NULL. */
bool check_replayable(Trace *trace, const WaveList *waves, const char **reason, sqtt_error *err);

int64_t count_instructions(const Trace *trace, const WaveList *waves);

/* Sorts the waves by compute unit and launch, and keeps whole units while they have at most so many instructions. If
 * the first has more, it keeps whole workgroups of that one: at least those that were resident at first. */
bool keep_sample(Trace *trace, WaveList *waves, int64_t most_instructions, sqtt_error *err);

/* Those of one compute unit, from `first` on. */
WaveList waves_of_cu(const WaveList *waves, size_t first);
