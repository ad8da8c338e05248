/* What the trace hardware records for each instruction. */
#pragma once

#include "isa/facts.h"

/* These have the numbers of AMD's decoder. An untyped row has issued, but the token with its kind never came. */
typedef enum {
    NO_CATEGORY,
    SMEM,
    SALU,
    VMEM,
    FLAT,
    LDS,
    VALU,
    JUMP,
    NEXT,
    IMMED,
    CONTEXT,
    MESSAGE,
    BVH,
    UNTYPED = 14,
    WIDE_ROW /* only in a RowWord */
} Category;

enum { CATEGORY_COUNT = 17 };

/* Some numbers have no name. */
extern const char *const CATEGORY_NAMES[CATEGORY_COUNT];
/* For an instruction whose text is not known. */
InstructionClass class_of_category(uint32_t category);

/* The kinds of instruction beside those that a Category names. A silent one leaves no row. */
enum { BRANCH = UNTYPED + 1, SCALED, BARRIER_ENTRY, SILENT, UNKNOWN_KIND, NO_CODE };

/* Which rows of a raw trace can be an instruction's. */
typedef struct {
    uint16_t plain_fits; /* a bit for each category of row that is simply this instruction */
    uint8_t kind;
    bool is_waitcnt : 1, ends_wave : 1;
    bool is_landmark : 1; /* a walk that has gone wrong is not let past it */
    bool may_be_mute : 1; /* a wait at a barrier, which may leave no row */
} RowFit;

RowFit row_fit_of(Chars opcode, const Generation *generation);
