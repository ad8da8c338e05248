/* Writes an instruction as LLVM would, but with only the operands that an analysis reads. The others are "…". */
#pragma once

#include "source/raw/encodings.h"
#include "trace/architecture.h"

/* The catalogue by format and opcode. A zeroed one is empty. */
typedef struct {
    Architectures architectures;
    int generation;
    IntMap lines, formats_by_name;
} Mnemonics;

/* Does nothing if it has those architectures already. False if memory ran out. */
bool mnemonics_load(Mnemonics *mnemonics, Architectures architectures, int generation);
void mnemonics_free(Mnemonics *mnemonics);

/* Sets *branch_words to the distance of a branch, and leaves it alone for anything else. */
void write_instruction(Buffer *text, const Mnemonics *mnemonics, Encoded encoded, int64_t *branch_words);
