/* The Selection of one question: what passes both a capture's own filters and the question's conditions. */
#pragma once

#include "model/condition.h"
#include "trace/selection.h"

/* All that it points to is borrowed. */
typedef struct {
    Selection base;
    const Conditions *places;
    const Text *kernel; /* a name filter */
    Conditions where;   /* those on other columns than a wave's are ignored */
    bool wants_labels;
} Filter;

Filter filter_new(const Conditions *places, const Text *kernel);

/* Whether a row with that value in one of the columns se, cu, simd, slot and dispatch passes. */
bool filter_allows_place(const Filter *filter, const char *column, Cell cell);
bool filter_takes_kernel(const Filter *filter, const Kernel *kernel);
/* By its number, from 1, and its kernel. */
bool filter_takes_dispatch(const Filter *filter, const Trace *trace, size_t number);
/* Whether it can judge a wave only once the trace has its dispatches. */
bool filter_needs_dispatches(const Filter *filter);
/* By the capture's own filters alone. */
bool filter_keeps_wave(const Filter *filter, const Wave *wave);
/* Whether anything but the domain or the kernel narrows the waves. */
bool filter_is_by_place(const Filter *filter);
/* Whether no wave is left out that the profiler's own totals include. */
bool filter_takes_every_wave(const Filter *filter, Trace *trace);
