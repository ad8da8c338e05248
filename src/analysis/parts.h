/* Runs an analysis in parts, on any thread, and merges their results in order. So what it finds cannot depend on the
 * number of threads. */
#pragma once

#include "trace/wave_stream.h"

typedef struct {
    /* Each thread has a worker, and each job a part. Both start zeroed, and later jobs use them again. */
    size_t worker_size, part_size;
    /* It changes nothing but those two, and gets its waves from read_wave. */
    bool (*run)(const void *shared, const WaveList *waves, void *worker, void *part, sqtt_error *err);
    /* On the caller's thread. */
    bool (*merge)(void *shared, const WaveList *waves, void *part, sqtt_error *err);
    void (*free_worker)(void *worker);
    void (*free_part)(void *part);
} PartWork;

/* How many of the waves, from `first` on, make the next part. */
typedef size_t PartSize(const Trace *trace, const WaveList *waves, size_t first);

/* A part for each SIMD; or for enough waves to be worth a thread. */
PartSize part_of_simd, part_of_some_waves;

/* With `is_serial`, all run on this thread, and may change what they share. */
bool run_parts(const Trace *trace, const WaveList *waves, PartSize *size, const PartWork *work, void *shared,
               bool is_serial, sqtt_error *err);
