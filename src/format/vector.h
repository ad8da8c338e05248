/* AVX2 paths, chosen at run time. Each takes only what it can prove valid and leaves the
 * rest, with every error message, to the portable code. */
#pragma once

#include "format/tuples.h"

bool vector_supported(void);

typedef struct {
    const char *limit, *end; /* of the starts of rows to read, and of the text */
    RowPatterns *patterns;
} RowText;

/* Reads rows that another row follows, and moves *at to the first one not read. JSON_LEAD bytes before it are readable.
 */
size_t vector_read_tuples(const RowText *source, const char **at, const TupleShape *shape, Tuple *rows, size_t room);

/* Validates nested arrays of unsigned integers, with at most a blank after each comma, starting on an element with
 * *open arrays entered. Stops after the outermost array (*open becomes 0) or on some later element, and gives that
 * place. */
const char *vector_skip_arrays(const char *at, const char *end, int *open, int deepest);
