/* The files of a trace folder that few questions need: counters, other-SIMD records, source copies and the stats CSV.
 * Each function is the one of that name in SourceFunctions, with a Reading that is inside the folder's mount. */
#pragma once

#include "source/discovery.h"
#include "source/folder/manifest.h"
#include "trace/source.h"

bool folder_read_counters(const FoundFolder *folder, CounterSamples *samples, bool *is_partial, const Reading *reading);
bool folder_read_other_simd(const FoundFolder *folder, const ListedFiles *files, int se, NeighbourIssues *issues,
                            int64_t *cu, bool *is_partial, const Reading *reading);
bool folder_read_snapshots(const FoundFolder *folder, SnapshotTaker *take, void *data, const Reading *reading);
bool folder_read_totals(const FoundFolder *folder, TotalsTaker *take, void *data, const Reading *reading);
