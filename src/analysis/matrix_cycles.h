/* How long a matrix instruction keeps the matrix unit busy. */
#pragma once

#include "trace/code.h"

typedef struct {
    const Text *architecture; /* such as "gfx942" or "cdna3"; or NULL */
    const IntMap *overrides;  /* from the text id of an opcode to its cycles; or NULL */
} MatrixModel;

/* MISSING for an opcode that is not known there. */
int64_t matrix_cycles(const CodeRow *row, MatrixModel model);
/* Adds bytes that differ between models that do. */
void describe_matrix_model(MatrixModel model, Buffer *question);
/* Whether there is a table for it. */
bool matrix_knows_architecture(const Text *architecture);
