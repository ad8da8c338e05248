/* Which files belong to a trace folder. */
#pragma once

#include "base/reading.h"

/* Finds the CSV of the profiler's totals. False if the folder has none. */
bool folder_find_stats(const char *folder, const char *real_path, Path *stats);

/* Sets *is_member if `path` leads to a file that the profiler wrote for this folder, or that the folder lists. */
bool folder_has_member(const char *folder, const char *path, bool *is_member, const Reading *reading);
