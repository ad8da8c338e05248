/* Follows the registers through a trace's code. It depends on no wave, so the traces of one build share a result. */
#pragma once

#include "analysis/values.h"
#include "trace/trace.h"

/* `code` is the trace's, or a part of it. A new reference, for result_release; or NULL on failure. */
const Dataflow *dataflow_of(Trace *trace, const Code *code, sqtt_error *err);

/* Visits values, each once. A zeroed one is ready. */
typedef struct {
    uint32_t *visits; /* by value: the last search that came to it */
    uint32_t search;
    VEC(uint32_t) stack;
    bool failed; /* memory ran out */
} ValueSearch;

void value_search_begin(ValueSearch *search, const Dataflow *flow);
void value_search_add(ValueSearch *search, uint32_t value);
/* The next value that is not merged, of those added and all that merge into them; or NULL. */
const Value *value_search_next(ValueSearch *search, const Dataflow *flow);
void value_search_free(ValueSearch *search);
