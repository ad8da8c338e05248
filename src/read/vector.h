/* AVX2 paths for compact JSON, chosen at run time. Each takes only what it can prove valid and leaves the
 * rest, with every error message, to the portable code. */
#pragma once

#include "read/tuples.h"

bool vector_supported(void);

/* Reads rows that start before `limit` and that another row follows. Moves *at to the first row not read. */
size_t vector_read_tuples(const char **at, const char *limit, const TupleShape *shape, Tuple *rows, size_t room);

/* Validates nested arrays of unsigned integers, starting on an element with *open arrays entered.
 * Stops after the outermost array (*open becomes 0) or on some later element, and gives that place. */
const char *vector_skip_arrays(const char *at, const char *end, int *open, int deepest);
