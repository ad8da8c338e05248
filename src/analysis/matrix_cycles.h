/* How long a matrix instruction keeps the matrix unit busy. */
#pragma once

#include "source/folder/code_file.h"

/* `architecture` is a name such as "gfx942" or "cdna3", or NULL. `overrides` maps the text id of an opcode to its
 * cycles, and may be NULL. MISSING for an opcode that is not known there. */
int64_t matrix_cycles(const CodeRow *row, const Text *architecture, const IntMap *overrides);
/* Whether there is a table for it. */
bool matrix_knows_architecture(const Text *architecture);
