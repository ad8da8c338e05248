/* Files that people bring and that are not read, so that a refusal can say what to give instead. */
#pragma once

#include "format/csv.h"

#define GIVE_KERNEL_TRACE "give the _kernel_trace.csv or _results.db of rocprofv3 --kernel-trace"

/* From the first bytes of a file, and from a line that is split as a header. NULL if it is none of them. */
const char *foreign_start(const char *path, Chars start);
const char *foreign_line(const Csv *header);
