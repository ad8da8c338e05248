/* The words that a column of categories can hold. */
#pragma once

#include "base/context.h"
#include "base/number.h"

typedef struct {
    const char *const *words; /* a NULL among them is passed over */
    size_t count;
    const char *extra; /* one more; or NULL */
} Vocabulary;

#define VOCABULARY(words) \
    { words, COUNT_OF(words), NULL }

/* The word that differs from `text` at most in case, and in blanks or dashes for underscores; or NULL. */
const char *vocabulary_find(const Vocabulary *vocabulary, const char *text);
/* Adds a sentence that says which words the column has, since it has no such one. */
void vocabulary_complain(const Vocabulary *vocabulary, const Text *column, const char *text, Buffer *message);
