/* The rows of one traced wave of gfx9. An Issue token says when an instruction issued, and an Instruction token, a
 * little later, what it was. These are the rules of AMD's decoder from 0.1.7 on. */
#pragma once

#include "source/raw/recorder.h"

enum { SETS_PC = 7, ENTERS_TRAP = 29, KIND_COUNT = 32, NO_REFUSAL = -1 };

typedef enum { CLOSED, RUNNING, ASKED_TO_SAVE, SAVED, RETURNING } Mode;

/* Until a row is typed, its `stall` holds the last cycle before it on which it was refused. */
typedef struct {
    Mode mode;
    uint32_t untyped;          /* how many rows are */
    Row *unsettled;            /* none before this is */
    int64_t refusals[2];       /* the latest cycle, and the one before it */
    size_t latest[KIND_COUNT]; /* the last row of each kind, from 1 */
    OpenWave open;
} Gfx9Wave;

/* The category, and by how many cycles the Instruction token comes late. */
typedef struct {
    uint8_t category, delay;
} Kind;

extern const Kind GFX9_KINDS[KIND_COUNT];

void gfx9_open(Recorder *recorder, Gfx9Wave *wave, Place place, int64_t begin, LocationId entry);
void gfx9_make_room(Recorder *recorder, Gfx9Wave *wave);
/* For a replay, or a kind that has no row. */
void gfx9_discard(Gfx9Wave *wave, Row *row, uint32_t kind, int64_t now);
void gfx9_enter_trap(Gfx9Wave *wave);
/* Returns from a trap or a context switch. */
void gfx9_resume(Recorder *recorder, Gfx9Wave *wave, int64_t now);
void gfx9_deliver(Recorder *recorder, Gfx9Wave *wave);

static inline void gfx9_add_row(Recorder *recorder, Gfx9Wave *wave, Row row) {
    *wave->open.next++ = row;
    if (UNLIKELY(wave->open.next == wave->open.rows + HELD_ROWS))
        gfx9_make_room(recorder, wave);
}

static inline void trim(Row *row, int64_t cycle) {
    if (cycle < row->end) {
        row->end = max_i64(cycle, row->time + 4);
        row->stall = min_i64(row->stall, row->end - row->time);
    }
}

static inline void gfx9_refuse(Gfx9Wave *wave, int64_t now) {
    wave->refusals[1] = now != wave->refusals[0] ? wave->refusals[0] : wave->refusals[1];
    wave->refusals[0] = now;
}

/* A refusal on this very cycle is of the next instruction. */
static inline void gfx9_issue(Recorder *recorder, Gfx9Wave *wave, int64_t now) {
    int64_t refused = wave->refusals[0];
    wave->refusals[0] = NO_REFUSAL;
    if (UNLIKELY(refused >= now)) {
        wave->refusals[0] = refused;
        refused = wave->refusals[1];
    }
    wave->refusals[1] = NO_REFUSAL;
    wave->untyped++;
    gfx9_add_row(recorder, wave, (Row){now, now, refused, UNTYPED});
}

/* A wait or a no-op is over. It lasted from the end of the row before. */
static inline void gfx9_end_wait(Recorder *recorder, Gfx9Wave *wave, int64_t now) {
    Row *last = last_row(&wave->open);
    int64_t start = now;
    if (last && last->category != UNTYPED) {
        trim(last, now);
        start = min_i64(last->end, now);
    }
    gfx9_add_row(recorder, wave, (Row){start, now + 4, now + 4 - start, IMMED});
}

/* Types the oldest untyped row. *phase is a running guess, shared by all waves, at how late these tokens are. */
static inline void gfx9_settle(Recorder *recorder, Gfx9Wave *wave, uint32_t kind, int64_t now, uint32_t simd,
                               uint32_t *phase) {
    OpenWave *open = &wave->open;
    Row *row = wave->unsettled;
    while (UNLIKELY(row->category != UNTYPED))
        row++;
    wave->untyped--;
    int64_t issued = row->time, floor = 0;
    *phase += open->next > open->rows + 1 && issued < open->next[-2].end;
    if (LIKELY(row > open->rows)) {
        trim(row - 1, issued);
        floor = row[-1].end;
    }
    Kind what = GFX9_KINDS[kind];
    if (UNLIKELY(!what.category)) {
        gfx9_discard(wave, row, kind, now);
        return;
    }
    wave->unsettled = row + 1;
    wave->latest[kind] = row_number(open, row) + 1;
    int64_t lag = (((*phase + simd) & 3) + what.delay) & ~3U;
    int64_t time = row->stall == NO_REFUSAL ? issued : max_i64(row->stall, floor);
    *row = (Row){time, max_i64(max_i64(now - lag, issued), time) + 4, max_i64(issued - time, 0), what.category};
    if (UNLIKELY(kind == SETS_PC))
        add_anchor(recorder, open, row_number(open, row) + 1, NOWHERE);
    else if (UNLIKELY(kind == ENTERS_TRAP))
        gfx9_enter_trap(wave);
}
