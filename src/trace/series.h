/* What the hardware reported besides the instructions of the traced waves. */
#pragma once

#include "base/vec.h"
#include "trace/place.h"

enum { RECORD_IS_IMMEDIATE = 1, RECORD_FROM_TRAP = 2 };

/* A word that a marker instruction left in the trace. */
typedef struct {
    int64_t time;
    uint64_t value;
    Place place;
    uint32_t flags;
} Record;

/* Some records of one engine, in the order of the trace. */
typedef struct {
    const Record *records;
    size_t count;
    size_t part;   /* for TraceSource.describe */
    int64_t bytes; /* read for them, to show progress */
} RecordRun;

enum { COUNTERS_PER_BANK = 4, MAX_BANK = 15 };

typedef struct {
    int64_t time;
    uint32_t values[COUNTERS_PER_BANK];
    uint16_t se, cu, bank;
} CounterSample;

typedef VEC(CounterSample) CounterSamples;

/* A memory instruction of the SIMD beside the traced one. */
typedef struct {
    int64_t time, duration;
    uint32_t category;
} NeighbourIssue;

typedef VEC(NeighbourIssue) NeighbourIssues;
