/* Integers that can be missing, and small arithmetic helpers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* "Not collected". No reader lets this value in as a time or a count. */
#define MISSING INT64_MIN

/* Times and durations in files must be below this, so that adding two cannot overflow. */
#define MAX_CYCLE ((INT64_C(1) << 62) - 1)

#define COUNT_OF(array) (sizeof(array) / sizeof(__typeof__(*(array))))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

/* For a loop that the compiler turns into vectors: the wider ones are chosen when the program starts. That is too early
 * for a sanitizer. */
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

static inline int64_t min_i64(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_i64(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline size_t max_size(size_t a, size_t b) {
    return a > b ? a : b;
}

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline int compare_i64(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

/* A sum in which a missing term adds nothing; it is missing only when both are. */
static inline int64_t add_known(int64_t a, int64_t b) {
    return a == MISSING ? b : b == MISSING ? a : a + b;
}

static inline int64_t min_known(int64_t a, int64_t b) {
    return a == MISSING || (b != MISSING && b < a) ? b : a;
}

static inline bool is_digit(int byte) {
    return byte >= '0' && byte <= '9';
}

/* Reads up to 18 decimal digits at *text and moves past them. */
static inline bool read_decimal(const char **text, int64_t *value) {
    const char *at = *text;
    int64_t sum = 0;
    for (; is_digit(*at); at++) {
        if (at - *text == 18)
            return false;
        sum = sum * 10 + (*at - '0');
    }
    if (at == *text)
        return false;
    *text = at;
    *value = sum;
    return true;
}

/* Whether the whole of text is a decimal number. */
static inline bool parse_decimal(const char *text, int64_t *value) {
    return read_decimal(&text, value) && !*text;
}

/* Moves *text past prefix, if it starts so. */
static inline bool read_prefix(const char **text, const char *prefix) {
    const char *at = *text;
    for (; *prefix; prefix++, at++)
        if (*at != *prefix)
            return false;
    *text = at;
    return true;
}

static inline bool starts_with(const char *text, const char *prefix) {
    return read_prefix(&text, prefix);
}
