/* code.json: the disassembly, with the profiler's totals for each instruction. */
#pragma once

#include "base/reading.h"
#include "trace/code.h"

/* *is_v2 is what the manifest says of the layout, and becomes what this file says. */
bool code_read(Code *code, const char *path, bool *is_v2, const Reading *reading);
