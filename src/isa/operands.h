/* As much of an instruction's operands as its facts depend on. They come from its text or from its encoding. */
#pragma once

#include "base/chars.h"

enum { NO_BASE = -1, NO_COUNT = UINT8_MAX };

typedef struct {
    int32_t immediate;              /* the last operand, if it is a number from 0 to 65,535; or -1 */
    uint32_t place;                 /* equal for buffer accesses that have the same two offsets */
    int16_t base;                   /* the first register of a scalar load's address or a buffer's descriptor */
    uint8_t vmcnt, expcnt, lgkmcnt; /* of s_waitcnt; each may be NO_COUNT */
    uint8_t mask_lanes;             /* 32 or 64 if it shows the size of the wave; or 0 */
    bool is_branch;                 /* by `immediate` words, as a signed number of 16 bits */
    bool has_vector_address;        /* for a buffer or scratch */
    bool returns;                   /* an atomic that gives the old value */
    bool goes_to_lds;               /* a buffer load that writes there */
    bool has_narrow_inputs;         /* a matrix instruction of several formats, with both inputs under 8 bits */
    bool are_known;                 /* otherwise they are yet to be read from the text */
} Operands;

#define NO_OPERANDS \
    ((Operands){.immediate = -1, \
                .base = NO_BASE, \
                .vmcnt = NO_COUNT, \
                .expcnt = NO_COUNT, \
                .lgkmcnt = NO_COUNT, \
                .are_known = true})

static inline int64_t branch_target(const Operands *operands, int64_t address) {
    return address + 4 + 4 * (int16_t)operands->immediate;
}

/* The first word of an instruction. */
Chars opcode_of(const char *instruction);
Operands operands_of_text(const char *instruction);

/* How many registers of each kind an instruction's numbers need. */
typedef struct {
    int64_t vgprs, agprs, sgprs;
} RegisterCounts;

/* Raises the counts to the highest registers that it names. */
void count_named_registers(RegisterCounts *counts, const char *instruction);
