/* Turns the records of one engine into markers. Each wave's come in time order, followed by its end. */
#pragma once

#include "analysis/records.h"
#include "base/words.h"
#include "trace/selection.h"

enum { MAX_SCOPE_DEPTH = 4096 };
/* Few enough that the markers of one step stay in the first-level cache. */
enum { RECORDS_PER_STEP = 256 };

typedef struct {
    int64_t time;
    Wave *wave;
    const FuncmapEntry *entry; /* NULL for an exit and for the wave's end */
    const Words *payload;      /* or NULL */
    uint32_t slot;             /* a small number that no other running wave has */
    Action action;
    bool is_cut; /* for the wave's end: open scopes end at `time`, as regions do, or since data was lost there */
} Marker;

/* What the decoder knows of the wave that runs in one slot. */
typedef struct {
    Wave *wave;
    const Funcmap *map;
    const Meaning *meanings;
    uint32_t meaning_count; /* 0 while a payload is awaited */
    unsigned wanted_actions;
    bool counts_faults;
    uint32_t depth;
    int64_t last_time;
    Marker waiting;         /* for its payload, of which */
    uint32_t awaited_words; /* this many words are still to come */
    VEC(uint32_t) payload;
} WaveState;

/* A zeroed reader is closed. */
typedef struct {
    RecordStream stream;
    const Selection *selection;
    unsigned wanted_actions;
    Occupants occupants;
    VEC(WaveState) states; /* by slot */
    VEC(Marker) markers;
    Arena payloads;
    Tally tally;
    bool is_measuring_clocks, has_raw_clock, has_ended;
    bool met_disorder;
} MarkerReader;

/* Which actions to give; a marker with a payload is always given. */
enum {
    POINT_MARKERS = 1 << ACTION_POINT,
    SCOPE_MARKERS = 1 << ACTION_EXIT | 1 << ACTION_ENTER | 1 << ACTION_SWITCH | 1 << ACTION_WAVE_END,
    EVERY_MARKER = POINT_MARKERS | SCOPE_MARKERS,
    /* Saves a pass by assuming that records are in time order. If they are not, the reader fails with
     * `met_disorder` set, and the caller must start again. */
    ASSUME_TIME_ORDER = EVERY_MARKER + 1,
    /* Leaves times uncorrected by their packed clock. */
    RAW_CLOCK = ASSUME_TIME_ORDER << 1
};

bool markers_open(MarkerReader *reader, Trace *trace, Engine *engine, const Selection *selection, unsigned how,
                  sqtt_error *err);
/* Replaces `markers` with the next ones, of which there may be none. */
Step markers_next(MarkerReader *reader, sqtt_error *err);
void markers_close(MarkerReader *reader);

/* The parts of markers_next, for a caller that takes most records by itself. The first empties `markers`, and the
 * others append to it. */
Step markers_next_records(MarkerReader *reader, RecordRun *run, sqtt_error *err);
bool markers_take_record(MarkerReader *reader, const Record *record, sqtt_error *err);
bool markers_end_waves(MarkerReader *reader, sqtt_error *err);
