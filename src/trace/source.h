/* Where a trace comes from. Each kind of input implements these functions, and nothing else knows how it is stored. */
#pragma once

#include "base/reading.h"
#include "trace/index.h"
#include "trace/instruction.h"
#include "trace/series.h"

/* What a source makes of one wave. Its arrays come empty, and it appends to them. */
typedef struct {
    WaveFacts facts; /* the source sets `begin`, `end`, `cu` and `slips` */
    VEC(PackedInstruction) instructions;
    WaitLinks links; /* as recorded: one pair may come several times */
    bool has_links;  /* they were read, even if there are none */
    int64_t bytes;   /* read for it, to show progress */
    bool has_failed;
    sqtt_error error;
} DecodedWave;

/* Whether to read the recorded wait links. In the second case, damage that is confined to them is no failure. */
typedef enum { LINKS_UNWANTED, LINKS_IF_INTACT, LINKS_NEEDED } LinkNeed;

/* Waves to decode in one go. A source may fill them in any order, as it meets their instructions. */
typedef struct {
    const Code *code;
    LinkNeed links;
    const WaveId *ids;
    DecodedWave *waves;
    size_t count;
} WaveJob;

/* The copy of a source file that the profiler kept. */
typedef bool SnapshotTaker(void *data, const Text *path, const char *text, size_t length, sqtt_error *err);
/* One of the profiler's own lists of totals. Only `text`, `code_object`, `address` and `cost` are filled. */
typedef bool TotalsTaker(void *data, const char *origin, const CodeRow *rows, size_t count, sqtt_error *err);

typedef enum { PART_LAUNCHES, PART_CODE, PART_WAVE, PART_RECORDS } TracePart;

/* Tells a user where to look, in a message. */
typedef struct {
    char text[PATH_MAX];
} Description;

typedef struct TraceSource TraceSource;
typedef struct RecordReader RecordReader;

/* A function that takes a Reading passes over damage if that allows it, and then sets *is_partial if there is one. */
typedef struct {
    /* Called once, before any other. It fills zeroed structures, which the caller frees even after a failure. */
    bool (*index)(TraceSource *source, TraceIndex *index, Code *code, Occupancy *launches, const Reading *reading);
    /* The code alone, in place of `index`. */
    bool (*read_code)(TraceSource *source, Code *code, const Reading *reading);
    /* Gives the rows their whole text, if that is costly and `index` left some out. No figure may depend on it. May be
     * NULL. */
    bool (*complete_text)(TraceSource *source, Code *code, const Reading *reading);
    /* Sets *symbol to the function at an address of a code object, or to NULL. */
    bool (*find_symbol)(const TraceSource *source, int64_t code_object, int64_t address, const Text **symbol,
                        const Reading *reading);

    /* Finds `begin`, `end` and `cu` cheaply, for a wave that the index does not tie to one launch. */
    bool (*peek_wave)(const TraceSource *source, WaveId id, WaveFacts *facts, const Reading *reading);
    /* How many of these waves, from the first, make the next job. */
    size_t (*job_size)(const TraceSource *source, const WaveId *ids, size_t count);
    /* Runs on any thread. Each has its own `scratch`, which starts zeroed. */
    void (*decode_waves)(const TraceSource *source, const WaveJob *job, void *scratch);
    size_t scratch_size;
    void (*free_scratch)(void *scratch);

    RecordReader *(*open_records)(const TraceSource *source, int se, bool keep_going, sqtt_error *err);
    /* A run may be empty, and is valid until the next call. Damage goes to `tally`. */
    Step (*next_records)(RecordReader *reader, RecordRun *run, Tally *tally, sqtt_error *err);
    void (*close_records)(RecordReader *reader);

    bool (*read_counters)(const TraceSource *source, CounterSamples *samples, bool *is_partial, const Reading *reading);
    /* Sets *cu if the trace says which it is. */
    bool (*read_other_simd)(const TraceSource *source, int se, NeighbourIssues *issues, int64_t *cu, bool *is_partial,
                            const Reading *reading);

    bool (*read_snapshots)(const TraceSource *source, SnapshotTaker *take, void *data, const Reading *reading);
    /* Those that stand beside the code's own. NULL if no profiler has added this trace up. */
    bool (*read_totals)(const TraceSource *source, TotalsTaker *take, void *data, const Reading *reading);

    /* `number` is a wave's id, or the `part` of a run of records. */
    Description (*describe)(const TraceSource *source, TracePart part, size_t number);
    void (*free)(TraceSource *source);
} SourceFunctions;

/* The start of each source's own structure. */
struct TraceSource {
    const SourceFunctions *functions;
};
