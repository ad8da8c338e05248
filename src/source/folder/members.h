/* Which files belong to a trace folder. source/discovery.h declares the rest. */
#pragma once

#include "source/discovery.h"

/* Finds the CSV of the profiler's totals. False if the folder has none. */
bool folder_find_stats(const FoundFolder *folder, Path *stats);
