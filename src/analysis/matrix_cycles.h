/* How long a matrix instruction keeps the matrix unit busy. */
#pragma once

#include "trace/architecture.h"

typedef struct {
    Architectures architectures;
    const IntMap *overrides; /* from the text id of an opcode to its cycles; or NULL */
} MatrixModel;

/* MISSING for an opcode that is not known there, and 0 for a row that is no matrix instruction. */
int64_t matrix_cycles(const CodeRow *row, MatrixModel model);
/* Adds bytes that differ between models that do. */
void describe_matrix_model(MatrixModel model, Buffer *question);
