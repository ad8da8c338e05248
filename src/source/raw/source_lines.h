/* The source line of each instruction, and the calls that were inlined to get there, from a code object's DWARF. */
#pragma once

#include "source/raw/object_code.h"

/* Sets `source` in the instructions of these listed stretches. Damaged debugging information gives what it can. */
bool find_source_lines(const ObjectCode *object, Stretch *const *stretches, size_t count, Context *context,
                       sqtt_error *err);
