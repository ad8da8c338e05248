/* Rows of a file differ in their digits, but seldom in where those stand. A pattern is one such layout, worked out once
 * so that the vector code can check and convert a whole row with it. */
#pragma once

#include "format/tuples.h"

enum {
    PATTERN_STEP = 32,
    PATTERN_MOST_STEPS = 8,
    WIDE_COLUMNS = 2,
    WIDE_DIGITS = 16,
    NARROW_DIGITS = 8,
    PATTERN_SLOT_BITS = 14,
    PATTERN_POOL_BYTES = 1 << 18
};

/* It covers the text after a row's '[', up to and with the next row's. */
typedef struct {
    /* Each column is loaded so that it ends a group of WIDE_DIGITS or NARROW_DIGITS bytes; this keeps its digits. */
    uint8_t digit_masks[2 * PATTERN_STEP];
    uint8_t ends[TUPLE_MAX_WIDTH];
    uint8_t width;
    /* A byte fits if it is from `least` to `least + spread`. */
    _Alignas(PATTERN_STEP) struct { uint8_t least[PATTERN_STEP], spread[PATTERN_STEP]; } steps[];
} RowPattern;

/* A cache. An unused slot leads to a pattern that nothing fits. */
struct RowPatterns {
    uint16_t offsets[1 << PATTERN_SLOT_BITS]; /* in steps */
    size_t used;
    unsigned char *pool; /* aligned by hand, since aligned_alloc leaves holes in the heap */
    unsigned char storage[PATTERN_POOL_BYTES + PATTERN_STEP];
};

/* NULL if memory ran out. */
RowPatterns *row_patterns_new(void);
/* Puts the pattern of these `length` bytes in a slot. False unless they are a row of numbers that fit their groups. */
bool row_patterns_learn(RowPatterns *patterns, size_t slot, const char *text, size_t length, int least_width);
