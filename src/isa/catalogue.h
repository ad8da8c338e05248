/* The catalogue of instructions that LLVM generates: a line for each encoding of each mnemonic. */
#pragma once

#include "isa/targets.h"

/* An opcode without the suffix that chooses its encoding. */
Chars mnemonic_of(Chars opcode);

/* The lines of a mnemonic. Each begins with its line break. */
Chars catalogue_lines(Chars mnemonic);
Chars catalogue_all_lines(void);
/* What its operands do, as make_catalogue.py writes that. Empty if none of the architectures has the mnemonic. */
Chars catalogue_effects(Chars mnemonic, Architectures architectures);
Architectures architectures_of_line(Chars line);

/* Leaves the targets that have the mnemonic. One that none of them has says nothing. */
Targets targets_narrow(Targets possible, Chars mnemonic);
