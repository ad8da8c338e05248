/* What one operation means, as far as finding wasted work needs that. Each takes what operation_of gives. */
#pragma once

#include "isa/registers.h"

/* A function that a compiler expands into several instructions. */
typedef enum __attribute__((packed)) {
    IDIOM_EXP_DENORMALS,
    IDIOM_LOG_DENORMALS,
    IDIOM_ROOT_DENORMALS,
    IDIOM_EXP,
    IDIOM_SQRT,
    IDIOM_DIVISION,
    IDIOM_DOUBLE_DIVISION,
    IDIOM_BF16_ROUNDING,
    NO_IDIOM
} Idiom;

extern const char *const IDIOM_NAMES[NO_IDIOM];

/* The part that an operation can play in one. */
typedef enum {
    PART_GUARD, /* compares floats by their size */
    PART_CLASS_TEST,
    PART_SELECT,
    PART_EXP,
    PART_LOG,
    PART_ROOT,
    PART_RECIPROCAL,
    PART_DIVISION_START,
    PART_DIVISION_STEP,
    PART_DIVISION_END,
    PART_ROUNDING_BIT, /* takes the lowest bit that bf16 keeps */
    PART_ROUNDING_SUM,
    PART_MOVE,
    PART_OTHER
} IdiomPart;

IdiomPart idiom_part_of(Chars operation);
/* The first operand that is written in hexadecimal; or 0. */
uint32_t literal_of(Chars operation);
/* The idiom in which an argument is compared with this constant, and then goes to that instruction. */
Idiom idiom_guarded_by(uint32_t constant, IdiomPart core);
bool is_guard_constant(uint32_t constant);

/* Whether it writes a vector register with the value that the register has. */
bool changes_nothing(Chars operation);
/* Whether the hardware may keep some bits of a register that its description says it writes whole. */
bool may_keep_bits(Chars operation);
