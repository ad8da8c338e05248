/* The marker records of one engine, and the waves that they belong to. */
#pragma once

#include "trace/slots.h"

/* A zeroed stream is closed. */
typedef struct {
    Trace *trace;
    Engine *engine;
    RecordReader *reader;
    Tally tally;
    RecordRun run; /* what is left of the current run */
    VEC(Record) sorted;
} RecordStream;

/* In the order of the trace; with `by_time`, in time order, which needs all of them in memory. */
bool records_open(RecordStream *stream, Trace *trace, Engine *engine, bool by_time, sqtt_error *err);
/* Takes from 1 to `most` records, which are valid until the next call. */
Step records_next(RecordStream *stream, size_t most, RecordRun *run, sqtt_error *err);
void records_close(RecordStream *stream);

/* Remembers the wave that each place had last, since the next record there nearly always has the same. */
typedef struct {
    Wave *wave;
    int64_t from, until; /* the times that belong to it */
    int64_t last_time;   /* of the place's last record; kept by the user */
    uint32_t slot;
    uint16_t verdict;  /* for the user to keep about the wave; 0 when that changes */
    bool follows_loss; /* the engine has lost data since the wave began */
} Occupant;

typedef VEC(Occupant) Occupants; /* by place */

Occupant *occupants_refill(Occupants *occupants, Trace *trace, Engine *engine, const Record *record);

/* NULL if memory ran out. */
static inline Occupant *occupant_of(Occupants *occupants, Trace *trace, Engine *engine, const Record *record) {
    if (LIKELY(record->place < occupants->count)) {
        Occupant *occupant = &occupants->items[record->place];
        if (LIKELY(record->time >= occupant->from && record->time < occupant->until))
            return occupant;
    }
    return occupants_refill(occupants, trace, engine, record);
}

/* Reads the engine's records, once, to count them, to check their order and to find waves that only they show. */
bool engine_survey(Trace *trace, Engine *engine, sqtt_error *err);
