/* A Tensor is real numbers along three named axes. NaN is a missing value, and nothing here gives an infinity. */
#pragma once

#include "model/table.h"

typedef enum { AXIS_SE, AXIS_CU, AXIS_TIME, AXIS_COUNT } Axis;

/* In the order of the constants, ended by NULL. */
extern const char *const AXIS_NAMES[];

typedef struct {
    Context *context;
    size_t sizes[AXIS_COUNT];
    int64_t *labels[AXIS_COUNT]; /* NULL for an axis that it lacks, whose size is 1 */
    double *values;              /* with time varying fastest */
    size_t count, most_cells;    /* the second also limits whatever is made from it */
} Tensor;

typedef enum {
    OPERATION_ADD,
    OPERATION_SUB,
    OPERATION_MUL,
    OPERATION_DIV,
    OPERATION_MOD,
    OPERATION_POW,
    OPERATION_IDIV,
    OPERATION_LT,
    OPERATION_LE,
    OPERATION_EQ,
    OPERATION_AND,
    OPERATION_OR,
    OPERATION_MIN,
    OPERATION_MAX,
    OPERATION_KEEP,     /* the first, where the second is not 0 */
    OPERATION_FALLBACK, /* the first, or where that is missing the second */
    OPERATION_LOG       /* of the first, to the base of the second */
} TensorOperation;

typedef enum { REDUCE_SUM, REDUCE_MEAN, REDUCE_MIN, REDUCE_MAX, REDUCE_COUNT } Reduction;

/* In the order of the constants, ended by NULL. */
extern const char *const OPERATION_NAMES[], *const REDUCTION_NAMES[];

/* Every function that gives a Tensor gives a new one, or NULL on failure. */

/* The shape and labels of `model`, which needs no values, with every value missing. */
Tensor *tensor_like(const Tensor *model, sqtt_error *err);
void tensor_free(Tensor *tensor);

/* An axis of size 1 is repeated to fit the other's. */
Tensor *tensor_combine(TensorOperation operation, const Tensor *a, const Tensor *b, sqtt_error *err);
/* Over the axes whose bits are set. Missing values are left out. */
Tensor *tensor_reduce(Reduction reduction, const Tensor *tensor, unsigned axes, sqtt_error *err);
/* Picks positions along an axis. With `drop`, there is one, and the axis goes. */
Tensor *tensor_take(const Tensor *tensor, Axis axis, const size_t *positions, size_t count, bool drop, sqtt_error *err);

/* Adds a table's `value` at its `se`, `cu` and `time`, to a tensor whose labels rise. A row without one of those is
 * about the whole of that axis. */
bool tensor_add_rows(Tensor *tensor, Table *rows, sqtt_error *err);
/* se cu time value */
Table *tensor_rows(const Tensor *tensor, sqtt_error *err);
