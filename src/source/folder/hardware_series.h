/* se<SE>_perfcounter.json and other_simd_se<SE>_<n>.json: what the hardware reported besides the traced waves. */
#pragma once

#include "base/reading.h"

enum { COUNTERS_PER_BANK = 4, MAX_BANK = 15 };

typedef struct {
    int64_t time;
    uint32_t values[COUNTERS_PER_BANK];
    uint16_t se, cu, bank;
} CounterSample;

typedef VEC(CounterSample) CounterSamples;

/* Whether the name is se<SE>_perfcounter.json. */
bool is_counter_file_name(const char *name, int64_t *se);
bool counter_file_read(CounterSamples *samples, const char *path, int se, const Reading *reading);

/* A memory instruction of the SIMD beside the traced one. */
typedef struct {
    int64_t time, duration;
    uint32_t category;
} NeighbourIssue;

typedef VEC(NeighbourIssue) NeighbourIssues;

/* Sets *cu if the file says which it is. */
bool other_simd_read(NeighbourIssues *issues, int64_t *cu, const char *path, const Reading *reading);
