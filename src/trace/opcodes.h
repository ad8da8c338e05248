/* What an instruction's text says about it. */
#pragma once

#include "source/folder/code_file.h"

extern const char *const CLASS_NAMES[CLASS_COUNT];

/* Fills the row's opcode and class. False if memory ran out. */
bool classify_instruction(Context *context, CodeRow *row);

enum { CATEGORY_COUNT = 17 };

/* The trace decoder's own category of an executed instruction, or NULL for a number that has no name. */
const char *category_name(uint32_t category, bool is_v2);
/* For an instruction whose text is not known. */
InstructionClass class_of_category(uint32_t category);
