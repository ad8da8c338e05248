/* An analysis turns some waves of one trace into a result, which the trace remembers for whoever asks the same again.
 * Each function that gives a result gives a new reference, for result_release; or NULL on failure. */
#pragma once

#include "trace/wave_stream.h"

typedef struct {
    size_t size; /* of its result, which begins with a Result and starts zeroed */
    /* Adds all that the result depends on besides the waves. May be NULL. */
    void (*describe)(const void *request, Buffer *question);
    bool (*compute)(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err);
    void (*free_members)(Result *result);
} Analysis;

/* The waves must have ids, and be in the trace's order. */
const void *analyse(const Analysis *analysis, Trace *trace, const WaveList *waves, const void *request,
                    sqtt_error *err);

/* For a request that includes another result. */
void describe_result(const Result *result, Buffer *question);

/* Replaces `list` with every wave that has an id and shares its place with one of `waves`, at about their time.
 * False if memory ran out. */
bool list_neighbours(const Trace *trace, const WaveList *waves, bool (*share)(const Wave *, const Wave *),
                     WaveList *list);
