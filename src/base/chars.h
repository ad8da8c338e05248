/* A stretch of bytes that someone else owns. */
#pragma once

#include "base/context.h"
#include "base/number.h"

typedef struct {
    const char *start, *end;
} Chars;

/* For "%.*s" in a message. */
#define CHARS_SHOWN(chars) (int)min_size(chars_length(chars), 80), (chars).start

static inline size_t chars_length(Chars chars) {
    return (size_t)(chars.end - chars.start);
}

static inline Chars chars_of_string(const char *string) {
    return (Chars){string, string + strlen(string)};
}

static inline Chars chars_of_text(const Text *text) {
    return (Chars){text->bytes, text->bytes + text->length};
}

static inline bool chars_start_with(Chars chars, const char *prefix) {
    return chars_length(chars) >= strlen(prefix) && !memcmp(chars.start, prefix, strlen(prefix));
}

static inline bool chars_end_with(Chars chars, const char *ending) {
    return chars_length(chars) >= strlen(ending) && !memcmp(chars.end - strlen(ending), ending, strlen(ending));
}

static inline bool chars_are(Chars chars, const char *string) {
    return chars_length(chars) == strlen(string) && chars_start_with(chars, string);
}

static inline bool chars_contain(Chars chars, const char *part) {
    return memmem(chars.start, chars_length(chars), part, strlen(part));
}

static inline bool is_blank(char byte) {
    return byte == ' ' || byte == '\t';
}

static inline Chars chars_trim(Chars chars) {
    while (chars.start < chars.end && is_blank(*chars.start))
        chars.start++;
    while (chars.start < chars.end && is_blank(chars.end[-1]))
        chars.end--;
    return chars;
}

static inline Chars chars_without_prefix(Chars chars, const char *prefix) {
    chars.start += chars_start_with(chars, prefix) ? strlen(prefix) : 0;
    return chars;
}

/* Takes what lies before the first `separator`, or everything, off the front of `rest`. */
static inline Chars chars_take_until(Chars *rest, char separator) {
    const char *found = memchr(rest->start, separator, chars_length(*rest));
    Chars taken = {rest->start, found ? found : rest->end};
    rest->start = found ? found + 1 : rest->end;
    return taken;
}

/* Takes the last word off the end of `rest`, which must be trimmed and stays so. */
static inline Chars chars_take_last_word(Chars *rest) {
    Chars word = {rest->end, rest->end};
    while (word.start > rest->start && !is_blank(word.start[-1]))
        word.start--;
    *rest = chars_trim((Chars){rest->start, word.start});
    return word;
}

/* The digits that it ends in, of which there may be none. */
static inline Chars chars_final_digits(Chars chars) {
    Chars digits = {chars.end, chars.end};
    while (digits.start > chars.start && is_digit(digits.start[-1]))
        digits.start--;
    return digits;
}

static inline const Text *intern_chars(Context *context, Chars chars) {
    return intern(context, chars.start, chars_length(chars));
}

static inline bool ends_with(const char *string, const char *ending) {
    return chars_end_with(chars_of_string(string), ending);
}

/* `items` may be NULL if there are none. */
static inline Chars bytes_of(const void *items, size_t size) {
    return size ? (Chars){items, (const char *)items + size} : chars_of_string("");
}
