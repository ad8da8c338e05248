/* Holds the vector code against the portable code, and both against cJSON. */
#pragma once

#include "base/chars.h"
#include "format/tuples.h"

typedef struct {
    bool ok;
    VEC(uint64_t) values;
    sqtt_error err;
} Scanned;

/* Reads the text as an array of rows or, with no shape, skips it. The caller frees `values`. */
Scanned scan_text(Chars text, const TupleShape *shape, bool portable);
/* Gives what they disagree on, or NULL. Counts in *accepted, if given, whether it was an array of rows of six. */
const char *compare_scanners(Chars text, int *accepted);
