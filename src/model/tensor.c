#include "model/tensor.h"

#include <math.h>

const char *const AXIS_NAMES[] = {"se", "cu", "time", NULL};
const char *const OPERATION_NAMES[] = {"add", "sub", "mul", "div", "mod", "pow",  "idiv",     "lt",  "le",
                                       "eq",  "and", "or",  "min", "max", "keep", "fallback", "log", NULL};
const char *const REDUCTION_NAMES[] = {"sum", "mean", "min", "max", "count", NULL};

void tensor_free(Tensor *tensor) {
    if (!tensor)
        return;
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        free(tensor->labels[axis]);
    free(tensor->values);
    context_refund(tensor->context, tensor->count * sizeof(double));
    context_release(tensor->context);
    free(tensor);
}

static Tensor *tensor_if(Tensor *tensor, bool ok) {
    if (!ok)
        tensor_free(tensor);
    return ok ? tensor : NULL;
}

Tensor *tensor_like(const Tensor *model, sqtt_error *err) {
    const size_t *sizes = model->sizes;
    if (!context_proceed(model->context, err))
        return NULL;
    if ((double)sizes[0] * (double)sizes[1] * (double)sizes[2] > (double)model->most_cells) {
        error_set(err, SQTT_ERROR_ARGUMENT, "%zu x %zu x %zu values are more than the cap of %zu cells", sizes[0],
                  sizes[1], sizes[2], model->most_cells);
        return NULL;
    }
    size_t count = sizes[0] * sizes[1] * sizes[2];
    Tensor *tensor = new_zeroed(Tensor);
    if (!tensor)
        return tensor_if(NULL, fail_memory(err));
    *tensor = (Tensor){.context = context_retain(model->context), .most_cells = model->most_cells};
    bool ok = context_charge(tensor->context, count * sizeof(double));
    tensor->count = ok ? count : 0;
    ok = ok && (tensor->values = new_array(double, count));
    for (int axis = 0; ok && axis < AXIS_COUNT; axis++) {
        tensor->sizes[axis] = sizes[axis];
        if (model->labels[axis] && (ok = (tensor->labels[axis] = new_array(int64_t, sizes[axis])) != NULL))
            memcpy(tensor->labels[axis], model->labels[axis], sizes[axis] * sizeof(int64_t));
    }
    for (size_t i = 0; ok && i < count; i++)
        tensor->values[i] = NAN;
    return tensor_if(tensor, ok || fail_memory(err));
}

/* Along an axis of size 1, every position is the first. */
static inline size_t index_of(const Tensor *tensor, size_t se, size_t cu, size_t time) {
    const size_t *sizes = tensor->sizes;
    return ((sizes[0] > 1 ? se : 0) * sizes[1] + (sizes[1] > 1 ? cu : 0)) * sizes[2] + (sizes[2] > 1 ? time : 0);
}

#define FOR_EACH_CELL(tensor) \
    for (size_t se = 0; se < (tensor)->sizes[AXIS_SE]; se++) \
        for (size_t cu = 0; cu < (tensor)->sizes[AXIS_CU]; cu++) \
            for (size_t time = 0; time < (tensor)->sizes[AXIS_TIME]; time++)

static inline double apply(TensorOperation operation, double a, double b) {
    if (isnan(a) || isnan(b))
        return operation != OPERATION_FALLBACK ? NAN : isnan(a) ? b : a;
    switch (operation) {
    case OPERATION_ADD:
        return a + b;
    case OPERATION_SUB:
        return a - b;
    case OPERATION_MUL:
        return a * b;
    case OPERATION_DIV:
        return b == 0 ? NAN : a / b;
    case OPERATION_MOD:
        return b == 0 ? NAN : a - floor(a / b) * b;
    case OPERATION_POW:
        return pow(a, b);
    case OPERATION_IDIV:
        return b == 0 ? NAN : floor(a / b);
    case OPERATION_LT:
        return a < b;
    case OPERATION_LE:
        return a <= b;
    case OPERATION_EQ:
        return a == b;
    case OPERATION_AND:
        return a != 0 && b != 0;
    case OPERATION_OR:
        return a != 0 || b != 0;
    case OPERATION_MIN:
        return fmin(a, b);
    case OPERATION_MAX:
        return fmax(a, b);
    case OPERATION_KEEP:
        return b != 0 ? a : NAN;
    case OPERATION_LOG:
        return b == 1 ? NAN : log(a) / log(b);
    default:
        return a;
    }
}

Tensor *tensor_combine(TensorOperation operation, const Tensor *a, const Tensor *b, sqtt_error *err) {
    Tensor model = *a;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        if (a->sizes[axis] != b->sizes[axis] && a->sizes[axis] != 1 && b->sizes[axis] != 1) {
            error_set(err, SQTT_ERROR_ARGUMENT,
                      "the shapes do not match: the axis '%s' has %zu values on one side and %zu on the other",
                      AXIS_NAMES[axis], a->sizes[axis], b->sizes[axis]);
            return NULL;
        }
        if (!a->labels[axis] || (a->sizes[axis] == 1 && b->sizes[axis] != 1)) {
            model.sizes[axis] = b->sizes[axis];
            model.labels[axis] = b->labels[axis];
        }
    }
    Tensor *result = tensor_like(&model, err);
    double *next = result ? result->values : NULL;
    if (result)
        FOR_EACH_CELL(result) {
            double value = apply(operation, a->values[index_of(a, se, cu, time)], b->values[index_of(b, se, cu, time)]);
            *next++ = isfinite(value) ? value : NAN;
        }
    return result;
}

Tensor *tensor_reduce(Reduction reduction, const Tensor *tensor, unsigned axes, sqtt_error *err) {
    Tensor model = *tensor;
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        model.sizes[axis] = axes >> axis & 1 ? 1 : model.sizes[axis];
        model.labels[axis] = axes >> axis & 1 ? NULL : model.labels[axis];
    }
    Tensor *result = tensor_like(&model, err);
    double *counts = result ? new_array(double, result->count) : NULL;
    if (!counts)
        return tensor_if(result, result && fail_memory(err));
    const double *next = tensor->values;
    FOR_EACH_CELL(tensor) {
        size_t at = index_of(result, se, cu, time);
        double value = *next++, *into = &result->values[at];
        if (!isnan(value))
            *into = counts[at]++ == 0         ? value
                    : reduction == REDUCE_MIN ? fmin(*into, value)
                    : reduction == REDUCE_MAX ? fmax(*into, value)
                                              : *into + value;
    }
    for (size_t i = 0; i < result->count; i++) {
        double value = reduction == REDUCE_COUNT  ? counts[i]
                       : reduction == REDUCE_MEAN ? result->values[i] / counts[i]
                                                  : result->values[i];
        result->values[i] = isfinite(value) ? value : NAN;
    }
    free(counts);
    return result;
}

Tensor *tensor_take(const Tensor *tensor, Axis axis, const size_t *positions, size_t count, bool drop,
                    sqtt_error *err) {
    Tensor model = *tensor;
    model.sizes[axis] = count;
    model.labels[axis] = NULL;
    Tensor *result = tensor_like(&model, err);
    if (!result || (!drop && !(result->labels[axis] = new_array(int64_t, count))))
        return tensor_if(result, result && fail_memory(err));
    for (size_t i = 0; !drop && i < count; i++)
        result->labels[axis][i] = tensor->labels[axis][positions[i]];
    double *next = result->values;
    FOR_EACH_CELL(result) {
        size_t at[AXIS_COUNT] = {se, cu, time};
        at[axis] = positions[at[axis]];
        *next++ = tensor->values[index_of(tensor, at[0], at[1], at[2])];
    }
    return result;
}

static int by_label(const void *a, const void *b) {
    return compare_i64(*(const int64_t *)a, *(const int64_t *)b);
}

static void add_row(Tensor *tensor, const Batch *batch, const int *columns, size_t row, double value) {
    size_t first[AXIS_COUNT] = {0}, end[AXIS_COUNT];
    for (int axis = 0; axis < AXIS_COUNT; axis++) {
        end[axis] = tensor->sizes[axis];
        if (columns[axis] == NO_COLUMN || !tensor->labels[axis])
            continue;
        const int64_t *found = bsearch(&batch->columns[columns[axis]][row].integer, tensor->labels[axis], end[axis],
                                       sizeof *found, by_label);
        first[axis] = found ? (size_t)(found - tensor->labels[axis]) : 0;
        end[axis] = found ? first[axis] + 1 : 0;
    }
    for (size_t se = first[0]; se < end[0]; se++) {
        for (size_t cu = first[1]; cu < end[1]; cu++) {
            double *series = &tensor->values[index_of(tensor, se, cu, 0)];
            for (size_t time = first[2]; time < end[2]; time++)
                series[time] = isnan(series[time]) ? value : series[time] + value;
        }
    }
}

bool tensor_add_rows(Tensor *tensor, Table *rows, sqtt_error *err) {
    int columns[AXIS_COUNT], values = table_find_column(rows, intern_string(rows->context, "value"));
    for (int axis = 0; axis < AXIS_COUNT; axis++)
        columns[axis] = table_find_column(rows, intern_string(rows->context, AXIS_NAMES[axis]));
    Scan *scan = scan_open(rows, ALL_COLUMNS, NULL, err);
    Step step = scan ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && (step = scan_next(scan, err)) == STEP_MORE)
        for (size_t row = 0; row < scan->batch.count; row++)
            add_row(tensor, &scan->batch, columns, row,
                    values == NO_COLUMN ? 0 : (double)scan->batch.columns[values][row].integer);
    scan_close(scan);
    return step == STEP_END;
}

Table *tensor_rows(const Tensor *tensor, sqtt_error *err) {
    Table *table = table_new(tensor->context, err);
    bool ok = table != NULL;
    for (int i = 0; ok && i <= AXIS_COUNT; i++)
        ok = table_add_column(table,
                              (Column){.name = intern_string(tensor->context, i < AXIS_COUNT ? AXIS_NAMES[i] : "value"),
                                       .type = i < AXIS_COUNT ? TYPE_INTEGER : TYPE_REAL},
                              err);
    if (!ok || !table_reserve(table, tensor->count, err))
        return table_if(table, false);
    FOR_EACH_CELL(tensor) {
        size_t at[AXIS_COUNT] = {se, cu, time}, row = (size_t)table->row_count++;
        for (int axis = 0; axis < AXIS_COUNT; axis++)
            table->cells[axis][row] =
                tensor->labels[axis] ? integer_cell(tensor->labels[axis][at[axis]]) : MISSING_CELL;
        table->cells[AXIS_COUNT][row] = real_cell(tensor->values[row]);
    }
    return table;
}
