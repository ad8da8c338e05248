/* Writes untrusted text so that it stays text in each kind of output. The result is always valid UTF-8. */
#pragma once

#include "base/buffer.h"

typedef enum {
    ESCAPE_JSON,     /* a quoted string */
    ESCAPE_CSV,      /* a field that no spreadsheet runs as a formula */
    ESCAPE_XML,      /* element text or an attribute's value; also for HTML */
    ESCAPE_MARKDOWN, /* a table cell */
    ESCAPE_TERMINAL, /* one line with no control characters */
    ESCAPE_FOLDED,   /* a frame of a folded stack */
    ESCAPE_COUNT
} Escape;

/* In the order of Escape, ended by NULL. */
extern const char *const ESCAPE_NAMES[];

void escape_add(Buffer *out, Escape escape, const char *bytes, size_t length);
bool is_utf8(const char *bytes, size_t length);
void utf8_add(Buffer *out, uint32_t code_point);
/* With U+FFFD for each byte that is not UTF-8. */
void utf8_add_mended(Buffer *out, const char *bytes, size_t length);
