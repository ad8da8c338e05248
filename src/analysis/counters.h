/* The streamed counters of a domain, and the grid of time that their samples fall on. */
#pragma once

#include "trace/trace.h"

typedef struct {
    CounterSamples samples; /* by engine, CU, bank and time */
    int64_t period;         /* the least gap within one CU and bank; or MISSING */
    int64_t first_time;
    IntMap phases; /* by engine: 1 + the time of its first sample, of the first bank if it has one */
    bool is_partial;
} Counters;

/* Fills a zeroed one, which the caller frees even after a failure. */
bool counters_load(const Trace *trace, Counters *counters, sqtt_error *err);
void counters_free(Counters *counters);

/* The start of the period that a sample is in. The banks take turns within a period, and so share it. */
int64_t counter_bin(const Counters *counters, const CounterSample *sample);

/* NULL for a value that no counter was assigned to. */
static inline const Text *counter_name(const Trace *trace, const CounterSample *sample, int index) {
    size_t number = (size_t)sample->bank * COUNTERS_PER_BANK + (size_t)index;
    return number < trace->index.counter_names.count ? trace->index.counter_names.items[number] : NULL;
}

static inline int compare_series(const CounterSample *a, const CounterSample *b) {
    return a->se != b->se ? a->se - b->se : a->cu != b->cu ? a->cu - b->cu : a->bank - b->bank;
}
