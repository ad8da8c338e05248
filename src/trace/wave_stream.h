/* Gives the instructions of some waves, one wave at a time and in order. Those that are not in the store are decoded on
 * all cores, and put there if a later question may need them. */
#pragma once

#include "base/prefetch.h"
#include "trace/trace.h"

enum {
    WAVES_WITH_LINKS = 1, /* the recorded wait links are needed */
    WAVES_READ_AGAIN = 2, /* another pass will follow, even if the capture was opened for one */
    WAVES_ONLY_STORED = 4 /* all will be taken, so the threads that decode them can store them too */
};

/* Valid until the next call. */
typedef struct {
    Wave *wave;
    bool is_read; /* false for a damaged one under --keep-going */
    WaveFacts facts;
    InstructionWalk instructions;
    const WaitLink *links; /* each pair once */
    size_t link_count;
} TracedWave;

/* What one thread needs to read waves. A zeroed one is ready. */
typedef struct {
    Buffer bytes;
    DecodedWave decoded;
    void *of_source;
    void (*free_of_source)(void *scratch);
} WaveScratch;

/* Changes nothing but `scratch`, so it runs on any thread. The wave must have passed through waves_store: it is decoded
 * again only if the store had no room, and its damage was counted then. */
bool read_wave(const Trace *trace, Wave *wave, WaveScratch *scratch, TracedWave *traced, sqtt_error *err);
/* Takes a WaveScratch. */
void wave_scratch_free(void *own);
/* Decodes those that are not in the store yet. Sets *lacks_some as waves_visit does. */
bool waves_store(Trace *trace, const WaveList *waves, bool *lacks_some, sqtt_error *err);
/* For a wave that has passed through waves_store: it is absent or damaged, or the source lost its place in it. */
bool wave_lacks_instructions(const Trace *trace, const Wave *wave);

/* A zeroed stream is closed. It must not move while open. */
typedef struct {
    Trace *trace;
    WaveList waves;  /* without the absent ones */
    bool lacks_some; /* a wave is absent or, so far, damaged */
    bool stores, jobs_store;
    LinkNeed links;
    VEC(WaveId) undecoded; /* of `waves`, in their order */
    VEC(size_t) job_starts;
    Prefetch *prefetch;
    const struct JobResult *job;
    size_t next_wave, next_undecoded, next_in_job;
    WaveScratch scratch;
} WaveStream;

/* Every wave must have an id. waves_close is needed even after a failure. */
bool waves_open(WaveStream *stream, Trace *trace, const WaveList *waves, unsigned how, sqtt_error *err);
Step waves_next(WaveStream *stream, TracedWave *traced, sqtt_error *err);
void waves_close(WaveStream *stream);

/* False if memory ran out. */
typedef bool WaveTaker(void *data, const TracedWave *traced);

/* Each of the waves that is not absent, through read_wave. */
bool waves_read(const Trace *trace, const WaveList *waves, WaveScratch *scratch, WaveTaker *take, void *data,
                sqtt_error *err);
/* A whole stream. Sets *lacks_some if it did. */
bool waves_visit(Trace *trace, const WaveList *waves, unsigned how, WaveTaker *take, void *data, bool *lacks_some,
                 sqtt_error *err);
