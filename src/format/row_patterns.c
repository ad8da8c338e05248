#include "format/row_patterns.h"

#include "base/number.h"

enum { LARGEST_PATTERN = sizeof(RowPattern) + PATTERN_MOST_STEPS * 2 * PATTERN_STEP };

static void forget_all(RowPatterns *patterns) {
    memset(patterns->offsets, 0, sizeof patterns->offsets);
    memset(patterns->pool, 0, patterns->used = LARGEST_PATTERN);
}

RowPatterns *row_patterns_new(void) {
    RowPatterns *patterns = malloc(sizeof *patterns);
    if (!patterns)
        return NULL;
    patterns->pool = patterns->storage + -(uintptr_t)patterns->storage % PATTERN_STEP;
    forget_all(patterns);
    return patterns;
}

static void allow(RowPattern *pattern, size_t at, int least, int most) {
    pattern->steps[at / PATTERN_STEP].least[at % PATTERN_STEP] = (uint8_t)least;
    pattern->steps[at / PATTERN_STEP].spread[at % PATTERN_STEP] = (uint8_t)(most - least);
}

static bool add_column(RowPattern *pattern, const char *text, size_t start, size_t end) {
    size_t column = pattern->width++, length = end - start;
    if (!length || (length > 1 && text[start] == '0'))
        return false;
    for (size_t at = start; at < end; at++)
        allow(pattern, at, at == start && length > 1 ? '1' : '0', '9');
    if (column >= TUPLE_MAX_WIDTH)
        return true;
    bool is_wide = column < WIDE_COLUMNS;
    if (length > (is_wide ? WIDE_DIGITS : NARROW_DIGITS))
        return false;
    size_t group_end =
        is_wide ? (column + 1) * WIDE_DIGITS : PATTERN_STEP + (column + 1 - WIDE_COLUMNS) * NARROW_DIGITS;
    memset(pattern->digit_masks + group_end - length, 0x0F, length);
    pattern->ends[column] = (uint8_t)end;
    return true;
}

static size_t after_blanks(const char *text, size_t at) {
    while (is_json_blank(text[at]))
        at++;
    return at;
}

/* The text ends in '[', which stops every loop here. */
static bool describe(RowPattern *pattern, const char *text, size_t length) {
    size_t at = 0;
    do {
        size_t start = at = after_blanks(text, at);
        while (is_digit(text[at]))
            at++;
        if (!add_column(pattern, text, start, at))
            return false;
        at = after_blanks(text, at);
    } while (text[at++] == ',');
    if (text[at - 1] != ']' || text[at = after_blanks(text, at)] != ',')
        return false;
    return after_blanks(text, at + 1) == length - 1;
}

bool row_patterns_learn(RowPatterns *patterns, size_t slot, const char *text, size_t length, int least_width) {
    if (patterns->used + LARGEST_PATTERN > PATTERN_POOL_BYTES)
        forget_all(patterns);
    RowPattern *pattern = (RowPattern *)(patterns->pool + patterns->used);
    size_t covered = (length + PATTERN_STEP - 1) / PATTERN_STEP * PATTERN_STEP;
    memset(pattern, 0, sizeof *pattern);
    for (size_t at = 0; at < covered; at++)
        allow(pattern, at, at < length ? (uint8_t)text[at] : 0, at < length ? (uint8_t)text[at] : UINT8_MAX);
    if (!describe(pattern, text, length) || pattern->width < least_width)
        return false;
    patterns->offsets[slot] = (uint16_t)(patterns->used / PATTERN_STEP);
    patterns->used += sizeof *pattern + 2 * covered;
    return true;
}
