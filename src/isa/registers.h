/* The registers that an instruction reads and writes, from its text and the catalogue. */
#pragma once

#include "base/buffer.h"
#include "base/intmap.h"
#include "base/vec.h"
#include "isa/facts.h"

/* One numbering for all of a wave's registers. */
enum {
    FIRST_VGPR = 0,
    FIRST_AGPR = 256,
    FIRST_SGPR = 512,
    REGISTER_VCC = FIRST_SGPR + 106,
    REGISTER_EXEC = REGISTER_VCC + 2,
    REGISTER_M0 = REGISTER_EXEC + 2,
    REGISTER_SCC,
    REGISTER_MODE,  /* of floating point */
    REGISTER_OTHER, /* stands for all the rest, such as those of the trap handler */
    REGISTER_COUNT
};

typedef enum { FILE_VECTOR, FILE_ACCUMULATOR, FILE_SCALAR, FILE_SPECIAL, REGISTER_FILE_COUNT } RegisterFile;

typedef enum __attribute__((packed)) {
    ROLE_READ,
    ROLE_ADDRESS,
    ROLE_ACCUMULATED, /* what a matrix instruction adds to */
    ROLE_KEPT,        /* the old value of a register that is written in part, or added to */
    ROLE_IMPLIED,     /* EXEC or the mode, which govern the instruction */
    ROLE_WRITE
} Role;

typedef struct {
    uint16_t number;
    Role role;
    uint8_t half;   /* 1 in the second operation of a dual instruction */
    uint32_t value; /* for whoever follows the registers */
} RegisterUse;

typedef VEC(RegisterUse) RegisterUses;

/* What keeps registers from being followed past an instruction; the worst is last. */
typedef enum __attribute__((packed)) {
    NO_DOUBT,
    DOUBT_INDIRECT,
    DOUBT_CUT_SHORT, /* the listing lacks the code that it leads to */
    DOUBT_INDEXED,
    DOUBT_UNKNOWN_OPCODE,
    DOUBT_NO_OPERANDS,
    DOUBT_COUNT
} Doubt;

typedef enum __attribute__((packed)) { GOES_ON, MAY_JUMP, JUMPS, CALLS, STOPS } Course;

typedef struct {
    Course course;
    Doubt doubt;
} Control;

/* What the catalogue says of one opcode. */
typedef struct {
    Chars roles, implicit;
    Control control;
    bool writes_in_part;
} OpcodeEffects;

/* A zeroed one is ready, once it has `architectures`. */
typedef struct {
    Architectures architectures;
    VEC(OpcodeEffects) opcodes;
    IntMap opcode_by_hash; /* from 1 */
    RegisterUses writes;
} RegisterReader;

/* Adds the instruction's reads, and then its writes. False if memory ran out. */
bool read_registers(RegisterReader *reader, const char *instruction, const Facts *facts, RegisterUses *uses,
                    Control *control);
void register_reader_free(RegisterReader *reader);

/* One of the two operations of a dual instruction; or, for 0, all of any other. It has no comment. */
Chars operation_of(const char *instruction, int half);
/* Takes the next operand, without the modifiers that may follow the last. */
Chars take_operand(Chars *rest);
/* Such as "v7", "s[4:7]" or "vcc". */
void spell_registers(Buffer *text, int first, int last);

static inline RegisterFile file_of_register(int number) {
    if (number < FIRST_SGPR)
        return number < FIRST_AGPR ? FILE_VECTOR : FILE_ACCUMULATOR;
    return number < REGISTER_VCC ? FILE_SCALAR : FILE_SPECIAL;
}

static inline bool is_exec(int number) {
    return number == REGISTER_EXEC || number == REGISTER_EXEC + 1;
}
