/* Makes the steps of a replay from the waves of one compute unit. */
#pragma once

#include "analysis/replay_model.h"
#include "analysis/wait_counters.h"

/* One for each row of the code, which the caller frees. NULL if memory ran out. */
RowService *list_row_services(const Trace *trace);

/* The waves must have passed through waves_store, be in the order of their launch, and have only listed rows.
 * Sets *is_usable unless their times are out of all bounds. */
bool record_cu(ReplayedCu *cu, const Trace *trace, const WaveList *waves, bool *is_usable, sqtt_error *err);
void replayed_cu_free(ReplayedCu *cu);

/* Gives each wait among one wave's steps what its counts retire. False if memory ran out. */
bool link_waits(ReplayedCu *cu, WaitTracker *tracker, ReplayStep *step, const ReplayStep *end);
