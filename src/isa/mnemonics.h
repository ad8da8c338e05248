/* Reads an instruction from its encoding. Its text is as LLVM's, but with "…" for the operands that are not read. */
#pragma once

#include "isa/encodings.h"
#include "isa/operands.h"
#include "isa/targets.h"

/* The catalogue by format and opcode. A zeroed one is empty. */
typedef struct {
    Architectures architectures;
    int generation;
    IntMap lines, formats_by_name;
} Mnemonics;

/* Does nothing if it has those architectures already. False if memory ran out. */
bool mnemonics_load(Mnemonics *mnemonics, Architectures architectures, int generation);
void mnemonics_free(Mnemonics *mnemonics);

/* Adds its text, and gives its operands. */
Operands decode_instruction(Buffer *text, const Mnemonics *mnemonics, Encoded encoded);
