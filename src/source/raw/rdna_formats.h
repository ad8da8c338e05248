/* How the tokens of gfx10, gfx11 and gfx12 are laid out, and what their operation codes stand for. */
#pragma once

#include "source/raw/rows.h"

typedef enum {
    TOKEN_UNDEFINED,
    TOKEN_PAD,
    TOKEN_TIME, /* it has a delta, and nothing else of use */
    TOKEN_CLOCK,
    TOKEN_HEADER,
    TOKEN_STATUS,
    TOKEN_START,
    TOKEN_LONG_START,
    TOKEN_END,
    TOKEN_OP,
    TOKEN_VECTOR,
    TOKEN_QUICK,
    TOKEN_QUICK_SET,
    TOKEN_READY,
    TOKEN_TARGET,
    TOKEN_DATA32,
    TOKEN_DATA8,
    TOKEN_WRITE,
    TOKEN_LAUNCH
} TokenKind;

/* A token comes (word >> shift & mask) + extra cycles after the one before. */
typedef struct {
    uint8_t kind, nibbles, shift, extra;
    uint32_t mask;
} TokenShape;

/* The cost is nominal, and not measured. */
typedef struct {
    uint32_t cycles;
    uint8_t category;
    bool is_other_simds;
} Operation;

enum { INDIRECT_JUMP = 5, TRAP = 6, BARRIER = 19, TRAP_RETURN = 117 };

/* By a token's lowest 8 bits. */
void make_token_shapes(TokenShape shapes[256], int generation);
void make_operations(Operation operations[256], int generation, uint64_t header);
