/* code.json: the disassembly, with the profiler's totals for each instruction. */
#pragma once

#include "base/reading.h"
#include "trace/code.h"

/* *is_v2 is what the manifest says of the layout, and becomes what this file says. */
bool code_read(Code *code, const char *path, bool *is_v2, const Reading *reading);
/* The same from the rows of a stats CSV, labels included. */
bool code_from_rows(Code *code, const CodeRow *rows, size_t count, const char *path, const Reading *reading);
