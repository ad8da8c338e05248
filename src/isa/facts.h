/* What is known of an instruction. Nothing outside this folder looks at assembly text. */
#pragma once

#include "isa/counters.h"
#include "isa/operands.h"

/* What kind of work an opcode stands for. */
typedef enum __attribute__((packed)) {
    CLASS_MATRIX,
    CLASS_VALU,
    CLASS_SALU,
    CLASS_SMEM,
    CLASS_VMEM,
    CLASS_FLAT,
    CLASS_LDS,
    CLASS_BRANCH,
    CLASS_WAIT,
    CLASS_BARRIER,
    CLASS_NOP,
    CLASS_MESSAGE,
    CLASS_OTHER,
    CLASS_COUNT
} InstructionClass;

typedef enum __attribute__((packed)) {
    UNIT_SCRATCH,
    UNIT_MEMORY,
    UNIT_LDS,
    UNIT_SCALAR_MEMORY,
    UNIT_VECTOR,
    UNIT_OTHER,
    UNIT_COUNT
} Unit;

typedef enum __attribute__((packed)) { ACCESS_LOAD, ACCESS_STORE, ACCESS_ATOMIC, NO_ACCESS } Access;

/* Finer than the class, where a report needs that. */
typedef enum __attribute__((packed)) {
    KIND_ACCUMULATOR, /* a move to or from one */
    KIND_CONVERSION,
    KIND_TRANSCENDENTAL,
    KIND_LANE, /* a move between lanes */
    KIND_MOVE,
    KIND_SELECT, /* or a compare */
    KIND_FLOAT,
    KIND_BIT,
    KIND_INTEGER,
    KIND_SCALED,  /* a matrix instruction that first loads its scales */
    KIND_TO_LDS,  /* a load from memory into LDS */
    KIND_PADDING, /* s_nop */
    KIND_SIGNAL,  /* tells a barrier that the wave has come */
    KIND_MEETING, /* holds the wave until its workgroup has come */
    KIND_END,
    KIND_PRIORITY, /* s_setprio, which takes no unit */
    NO_KIND
} InstructionKind;

extern const char *const CLASS_NAMES[CLASS_COUNT], *const UNIT_NAMES[UNIT_COUNT];
extern const char *const ACCESS_NAMES[NO_ACCESS], *const KIND_NAMES[NO_KIND];

typedef struct {
    CounterFacts counters;
    int32_t flops; /* of a matrix instruction, for the whole wave; or 0 */
    InstructionClass class_id;
    Unit unit;
    Access access;
    InstructionKind kind;
    uint8_t lane_bytes; /* of its access: for each lane, or all of a scalar one; 0 if the opcode does not say */
    uint8_t mask_lanes; /* see Operands */
} Facts;

InstructionClass class_of_opcode(Chars opcode);
/* What holds whatever its operands are. */
Facts facts_of_opcode(Chars opcode, const Generation *generation);
void facts_add_operands(Facts *facts, Chars opcode, const Operands *operands, const Generation *generation);

/* Whether it may use the buffer in which older GPUs have their scratch. */
bool may_access_scratch_buffer(const Facts *facts, const Operands *operands);
