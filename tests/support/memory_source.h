/* A trace source that holds a synthetic trace in memory, so that an analysis can be tested without files. */
#pragma once

#include "trace/wave_stream.h"

/* `line` counts the rows of code from 1; 0 is an unmatched instruction. */
typedef struct {
    int64_t time, stall, duration;
    uint32_t line;
} Executed;

/* On SE0/CU0. */
typedef struct {
    int simd, slot;
    int64_t begin, end;
    const Executed *executed;
    size_t count;
} MemoryWave;

/* It must not move while it is open. */
typedef struct {
    const char *const *code; /* ended by NULL */
    const MemoryWave *waves;
    size_t wave_count;
    size_t store_budget;

    Decoding decoding;
    Domain domain;
    Trace *trace;
    WaveList all;
    _Atomic size_t decoded; /* how often a wave was asked of the source */
} MemoryTrace;

/* The caller sets the first four members. memory_trace_close is always needed. */
bool memory_trace_open(MemoryTrace *memory, sqtt_error *err);
void memory_trace_close(MemoryTrace *memory);
