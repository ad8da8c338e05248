#pragma once

#include <stdbool.h>

#include "sqtt/error.h"

#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

void error_set(sqtt_error *err, sqtt_status status, const char *format, ...) PRINTF_LIKE(3);
void error_set_errno(sqtt_error *err, const char *path, const char *action);

/* These yield false, so that a function can end with `return fail(...)`. */
#define fail(...) (error_set(__VA_ARGS__), false)

static inline bool fail_memory(sqtt_error *err) {
    return fail(err, SQTT_ERROR_MEMORY, "not enough memory");
}

static inline bool fail_errno(sqtt_error *err, const char *path, const char *action) {
    error_set_errno(err, path, action);
    return false;
}

/* The outcome of asking a stream for more. */
typedef enum { STEP_FAILED = -1, STEP_END = 0, STEP_MORE = 1 } Step;

static inline Step step_out_of_memory(sqtt_error *err) {
    fail_memory(err);
    return STEP_FAILED;
}
