/* The GPU architectures that the instruction catalogue covers. */
#pragma once

#include "base/chars.h"
#include "trace/code.h"

typedef enum { CDNA1, CDNA2, CDNA3, CDNA4, RDNA1, RDNA2, RDNA3, RDNA3_5, RDNA4, ARCHITECTURE_COUNT } Architecture;

/* Those that a GPU may have, with a bit for each. */
typedef unsigned Architectures;

extern const char *const ARCHITECTURE_NAMES[ARCHITECTURE_COUNT];

/* For "cdna3", a target such as "gfx942", or a generation such as "gfx9". None for any other name. */
Architectures architectures_named(const char *name);
/* 9 for CDNA. Of several the oldest, unless that is a guess between CDNA and RDNA; then MISSING. */
int64_t generation_of(Architectures possible);
/* Leaves those that have all of the code's opcodes. An opcode that none of them has says nothing. False if memory ran
 * out. */
bool architectures_narrow(Architectures *possible, const Code *code);

/* The catalogue's lines for an opcode, whatever suffix chooses its encoding; for NULL, all of them. Each begins with
 * its line break. */
Chars catalogue_lines(const char *opcode);
Architectures architectures_of_line(Chars line);
