/* stats_*.csv, and layout V3a's att_output.csv: the profiler's totals for each instruction, once more. */
#pragma once

#include "trace/code.h"

typedef VEC(CodeRow) StatsRows;

/* Fills `text`, `code_object`, `address` and `cost`. Labels are left out. */
bool stats_read(StatsRows *rows, const char *path, bool with_labels, const Reading *reading);
