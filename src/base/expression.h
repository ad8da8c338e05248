/* Extended regular expressions of POSIX, with \d for a digit. */
#pragma once

#include <regex.h>
#include <stddef.h>

#include "base/error.h"

/* The caller frees it with regfree, unless this fails. */
bool regex_compile(regex_t *regex, const char *pattern, sqtt_error *err);

static inline bool regex_finds(const regex_t *regex, const char *text) {
    return !regexec(regex, text, 0, NULL, 0);
}
