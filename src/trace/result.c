#include "trace/result.h"

enum { MOST_RESULTS = 32, MOST_BYTES = 32 << 20 };

Result *results_find(Results *results, const Buffer *question) {
    for (Result **link = &results->newest, *result; (result = *link); link = &result->older) {
        if (result->question.length != question->length ||
            memcmp(result->question.bytes, question->bytes, question->length) != 0)
            continue;
        *link = result->older;
        result->older = results->newest;
        results->newest = result;
        result->references++;
        return result;
    }
    return NULL;
}

static void forget_from(Result **link) {
    while (*link) {
        Result *result = *link;
        *link = result->older;
        result_release(result);
    }
}

/* The newest stays whatever its size, since it was in memory just now anyway. */
void results_add(Results *results, Result *result, size_t more_bytes) {
    result->references++;
    result->older = results->newest;
    results->newest = result;
    Result **link = &result->older;
    size_t bytes = 0, most_bytes = MOST_BYTES + more_bytes;
    for (size_t count = 1; *link && count < MOST_RESULTS && (bytes += (*link)->bytes) <= most_bytes; count++)
        link = &(*link)->older;
    forget_from(link);
}

void results_clear(Results *results) {
    forget_from(&results->newest);
}

void result_release(const void *result) {
    Result *own = (Result *)result;
    if (!own || --own->references)
        return;
    own->free_members(own);
    buffer_free(&own->question);
    free(own);
}
