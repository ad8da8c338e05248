/* What an instruction's text says about it. */
#pragma once

#include "trace/code.h"

extern const char *const CLASS_NAMES[CLASS_COUNT];

/* Fills the row's opcode and class. False if memory ran out. */
bool classify_instruction(Context *context, CodeRow *row);

/* On gfx12 a barrier is a signal and a wait, and only the wait holds a wave until the others have come. */
bool awaits_workgroup(const CodeRow *row);

enum { CATEGORY_COUNT = 17 };

/* The trace decoder's own categories of executed instructions. Some numbers have no name. */
extern const char *const CATEGORY_NAMES[CATEGORY_COUNT];
/* For an instruction whose text is not known. */
InstructionClass class_of_category(uint32_t category);
