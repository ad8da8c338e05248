/* Reads the wave files of some waves on all cores, and gives them one by one, in order. */
#pragma once

#include "base/prefetch.h"
#include "query/filter.h"
#include "source/folder/wave_file.h"

/* What to read of each file besides its totals. */
typedef enum { TOTALS_ONLY, WITH_INSTRUCTIONS, WITH_LINKS } WaveDetail;

/* Valid until the next call. */
typedef struct {
    Wave *wave;
    bool is_read; /* false for a damaged file under --keep-going */
    WaveFacts facts;
    const Instruction *instructions;
    const WaitLink *links;
    size_t instruction_count, link_count;
} TracedWave;

/* A zeroed stream is closed. It must not move while open. */
typedef struct {
    Trace *trace;
    WaveList waves;
    bool lacks_some; /* a selected wave's file is absent or, so far, unreadable */
    WaveDetail detail;
    VEC(size_t) job_starts;
    int folder;         /* a descriptor; or -1 */
    Prefetch *prefetch; /* NULL if every wave is in the cache */
    const struct WaveJob *job;
    size_t next_wave, next_in_job;
} WaveStream;

bool waves_open(WaveStream *stream, Trace *trace, const Selection *selection, WaveDetail detail, sqtt_error *err);
/* Takes the list, whose waves must all be traced. */
bool waves_open_list(WaveStream *stream, Trace *trace, WaveList waves, WaveDetail detail, sqtt_error *err);
Step waves_next(WaveStream *stream, TracedWave *traced, sqtt_error *err);
void waves_close(WaveStream *stream);
