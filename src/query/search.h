/* Searching the inputs of a capture for its files. */
#pragma once

#include "query/options.h"
#include "source/discovery.h"

/* A zeroed one is empty. */
typedef struct {
    Discovery found;
    Tally tally;
    bool lacks_inputs; /* --keep-going passed over one */
} Search;

/* Under --keep-going, inputs that cannot be used are an error only if none can. */
bool search_inputs(Search *search, Context *context, const char *const *inputs, size_t count,
                   const CaptureOptions *options, sqtt_error *err);
void search_free(Search *search);
