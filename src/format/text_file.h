/* The lines of a text file, with or without gzip, CRLF or a bare CR. It is UTF-8 unless a byte order mark says UTF-16.
 * The first fault is sticky: it ends the lines, and text_file_close reports it. */
#pragma once

#include <iconv.h>
#include <zlib.h>

#include "base/chars.h"
#include "base/reading.h"
#include "format/digits.h"

typedef struct {
    const char *name;
    const Reading *reading;
    gzFile stream;
    iconv_t utf16; /* NULL for UTF-8 */
    Buffer window, undecoded;
    const char *at, *end;
    char newline;
    bool exhausted, failed;
    int64_t size; /* when it was opened */
    int64_t line_number, skipped_lines;
} TextFile;

/* `source` is what is opened, and `name` what messages call it. text_file_close is always needed. */
void text_file_open(TextFile *file, const char *source, const char *name, const Reading *reading);
/* True if there was no fault. */
bool text_file_close(TextFile *file);

bool text_file_last_or_refill(TextFile *file, Chars *line);

/* Gives the next line without its ending, valid until the next call. 32 bytes after it are readable. */
static inline bool text_file_next(TextFile *file, Chars *line) {
    const char *stop = memchr(file->at, file->newline, (size_t)(file->end - file->at));
    if (UNLIKELY(!stop))
        return text_file_last_or_refill(file, line);
    *line = (Chars){file->at, stop - (stop > file->at && stop[-1] == '\r')};
    file->at = stop + 1;
    file->line_number++;
    return true;
}

/* The message gets the file's name and, after the first line is read, the line's number. */
void text_file_fail(TextFile *file, const char *format, ...) PRINTF_LIKE(2);
void text_file_fail_memory(TextFile *file);
/* Counts the current line as one that could not be understood. */
void text_file_skip(TextFile *file, Chars line);
/* Like intern, but NULL is a fault of the file. */
const Text *text_file_intern(TextFile *file, Chars chars);

/* Whether part of a line is all digits, and no more than MAX_CYCLE. */
static inline bool chars_to_integer(Chars chars, int64_t *value) {
    size_t length = chars_length(chars);
    if (LIKELY(length - 1 < 8)) {
        *value = (int64_t)up_to_eight_digits(chars.start, (unsigned)length);
        return count_digits(chars.start) >= length;
    }
    if (length - 1 >= 19)
        return false;
    uint64_t sum = 0;
    for (unsigned step = (unsigned)(length - 1) % 8 + 1; chars.start < chars.end; chars.start += step, step = 8) {
        if (count_digits(chars.start) < step)
            return false;
        sum = sum * 100000000 + up_to_eight_digits(chars.start, step);
    }
    *value = (int64_t)sum;
    return sum <= MAX_CYCLE;
}
