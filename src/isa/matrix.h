/* What a matrix instruction computes, and how long it keeps the matrix unit busy. */
#pragma once

#include "isa/operands.h"
#include "isa/targets.h"

typedef struct {
    int m, n, k;
    int blocks;          /* how many products one instruction makes */
    Chars input, output; /* the types, as its name spells them */
} MatrixShape;

bool read_matrix_shape(Chars opcode, MatrixShape *shape);

/* MISSING for an opcode that is not known on any of them. */
int64_t nominal_cycles(Chars opcode, const Operands *operands, Architectures architectures);
