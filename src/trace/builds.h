/* A build is a kernel's instructions. Its label is the same in any process, code object and run. */
#pragma once

#include "trace/trace.h"

/* Sets each kernel's `function`, and what that tells of its `entry`. */
bool builds_find_functions(Trace *trace, sqtt_error *err);
/* Labels the kernels that have no build yet, by the text of their instructions. False if memory ran out. */
bool builds_label_by_text(Trace *trace);

/* A digest starts as 0. */
uint32_t digest_add(uint32_t digest, const void *bytes, size_t length);
/* Such as "b1f3a9c20": the letter keeps a spreadsheet from taking it for a number. NULL if memory ran out. */
const Text *build_label(Context *context, uint32_t digest);
/* Whether some part of a name filter could be one. */
bool filter_names_a_build(const Text *filter);
