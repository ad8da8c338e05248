/* What an analysis found in one trace. A trace remembers its latest results, so that a question is worked out once. */
#pragma once

#include "base/buffer.h"

typedef struct Result Result;

/* The start of each analysis's own structure, which does not change once it is made. */
struct Result {
    size_t references;
    size_t bytes;    /* roughly; set by the analysis */
    bool is_partial; /* some waves that it needed are absent or damaged */
    void (*free_members)(Result *result);
    Buffer question;
    Result *older;
};

/* A zeroed list is empty. */
typedef struct {
    Result *newest;
} Results;

/* A new reference; or NULL. */
Result *results_find(Results *results, const Buffer *question);
/* Takes a reference, and forgets old results to make room. Results grow with the code, so long code gives it more. */
void results_add(Results *results, Result *result, size_t more_bytes);
void results_clear(Results *results);

/* Takes any analysis's result, or NULL. */
void result_release(const void *result);
