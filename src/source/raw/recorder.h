/* What both token decoders share: the window on the file, and the filling of a RawEngine. Failure is sticky. */
#pragma once

#include "base/bits.h"
#include "source/raw/engine.h"
#include "source/raw/rows.h"
#include "trace/series.h"

/* Only damage leads to later cycles. */
#define LAST_CYCLE (INT64_C(1) << 55)

/* A list on its way into the spool. */
typedef struct {
    Buffer pending;
    Pieces pieces;
} Series;

typedef struct {
    RawEngine *engine;
    const char *path;
    int se, descriptor;
    int64_t size;
    Spool *spool;
    const Context *context;
    sqtt_error *err;
    bool has_failed;

    uint8_t *window; /* it is padded, so that a word can be read at any of its bytes */
    int64_t window_start, window_end;

    IntMap location_ids, is_reached;
    Series occupancy, records, counters, other_simd;
} Recorder;

/* A traced wave that has begun. Its older rows are put away as it goes, so that a long one takes no more memory. */
enum { HELD_ROWS = 256, SPARE_ROWS = 512, KEPT_ROWS = 48, LEADING_ROWS = 2 };

typedef struct {
    RawWave facts; /* `row_count` is of those put away */
    Row *next;     /* in `rows` */
    Series words;
    VEC(Anchor) anchors;
    size_t empty_anchors; /* at the end of the list */
    Row *rows;            /* in `space`, after some that end at 0, so that looking back needs no test */
    Row space[LEADING_ROWS + HELD_ROWS + SPARE_ROWS];
} OpenWave;

bool recorder_start(Recorder *recorder);
bool recorder_finish(Recorder *recorder);
void recorder_free(Recorder *recorder);

/* Notes that memory ran out, unless `ok`. */
static inline void recorder_check(Recorder *recorder, bool ok) {
    if (!ok && !recorder->has_failed)
        recorder->has_failed = !fail_memory(recorder->err);
}

/* The bytes from `offset` on: at least `least`, or all that the file has. NULL at its end, and after a failure. */
const uint8_t *recorder_bytes(Recorder *recorder, int64_t offset, int64_t least);

LocationId record_location(Recorder *recorder, Location location);
void record_item(Recorder *recorder, Series *series, const void *item, size_t size);
void record_start(Recorder *recorder, int64_t time, Place place, LocationId entry, int workgroup, uint32_t queue);
void record_end(Recorder *recorder, int64_t time, Place place, LocationId entry);
void record_flush(Recorder *recorder);
void record_clock_pair(Recorder *recorder, int64_t cycle, int64_t ticks);

void open_wave(Recorder *recorder, OpenWave *wave, Place place, int64_t begin, LocationId entry);
/* Leaves the latest KEPT_ROWS. */
void put_rows_away(Recorder *recorder, OpenWave *wave);
void deliver_wave(Recorder *recorder, OpenWave *wave);
void open_wave_free(OpenWave *wave);

/* An anchor at NOWHERE is empty, and waits for its address. */
void add_anchor(Recorder *recorder, OpenWave *wave, size_t row, LocationId location);
/* The wave has jumped to an address. */
void fill_anchor(Recorder *recorder, OpenWave *wave, LocationId location);

static inline size_t row_number(const OpenWave *wave, const Row *row) {
    return wave->facts.row_count + (size_t)(row - wave->rows);
}

/* It still has SPARE_ROWS when it becomes so. */
static inline bool is_full(const OpenWave *wave) {
    return wave->next >= wave->space + LEADING_ROWS + HELD_ROWS;
}

static inline Row *last_row(OpenWave *wave) {
    return wave->next > wave->rows ? wave->next - 1 : NULL;
}
