/* The rows of one traced wave of gfx9. An Issue token says when an instruction issued, and an Instruction token, a
 * little later, what it was. These are the rules of AMD's decoder from 0.1.7 on. */
#pragma once

#include "source/raw/recorder.h"

enum { SETS_PC = 7, ENTERS_TRAP = 29, KIND_COUNT = 32, NO_REFUSAL = -1 };

typedef enum { CLOSED, RUNNING, ASKED_TO_SAVE, SAVED, RETURNING } Mode;

/* Until a row is typed, its `stall` is the time since it was last refused, or 0 if it never was. */
typedef struct {
    Mode mode;
    uint32_t simd;
    Row *unsettled;      /* none before this is untyped */
    int64_t refusals[2]; /* the latest cycle, and the one before it */
    OpenWave open;
} Gfx9Wave;

/* `category` and `kind` are as a Row has them. `lags` says how late the Instruction token comes, for each phase. */
typedef struct {
    Category category;
    uint32_t kind;
    uint8_t lags[4];
    bool is_plain;
} Kind;

extern const Kind GFX9_KINDS[KIND_COUNT] __attribute__((visibility("hidden")));

void gfx9_open(Recorder *recorder, Gfx9Wave *wave, Place place, int64_t begin, LocationId entry);
void gfx9_make_room(Recorder *recorder, Gfx9Wave *wave);
/* Takes an Instruction token of any kind. */
void gfx9_settle(Recorder *recorder, Gfx9Wave *wave, uint32_t kind, int64_t now, uint32_t *phase);
/* Returns from a trap or a context switch. */
void gfx9_resume(Recorder *recorder, Gfx9Wave *wave, int64_t now);
void gfx9_deliver(Recorder *recorder, Gfx9Wave *wave);

static inline void gfx9_add_row(Gfx9Wave *wave, Row row) {
    Row *next = wave->open.next++; /* member by member, or the compiler builds it on the stack first */
    next->time = row.time;
    next->end = row.end;
    next->stall = row.stall;
    next->category = row.category;
    next->kind = 0;
}

static inline void trim(Row *row, int64_t cycle) {
    if (UNLIKELY(cycle < row->end)) {
        row->end = max_i64(cycle, row->time + 4);
        row->stall = min_i64(row->stall, row->end - row->time);
    }
}

static inline __attribute__((always_inline)) void gfx9_refuse(Gfx9Wave *wave, int64_t now) {
    if (LIKELY(now != wave->refusals[0]))
        wave->refusals[1] = wave->refusals[0];
    wave->refusals[0] = now;
}

/* A refusal on this very cycle is of the next instruction. */
static inline __attribute__((always_inline)) void gfx9_issue(Gfx9Wave *wave, int64_t now) {
    int64_t refused = wave->refusals[0];
    Row *row = wave->open.next;
    gfx9_add_row(wave, (Row){now, now, 0, .category = UNTYPED});
    if (LIKELY(refused == NO_REFUSAL))
        return;
    if (LIKELY(refused < now)) {
        row->stall = now - refused;
        wave->refusals[0] = NO_REFUSAL;
    } else {
        row->stall = wave->refusals[1] == NO_REFUSAL ? 0 : max_i64(now - wave->refusals[1], 0);
        wave->refusals[1] = NO_REFUSAL;
    }
}

/* A wait or a no-op is over. It lasted from the end of the row before. */
static inline __attribute__((always_inline)) void gfx9_end_wait(Gfx9Wave *wave, int64_t now) {
    Row *last = last_row(&wave->open);
    int64_t start = now;
    if (last && last->category != UNTYPED) {
        trim(last, now);
        start = min_i64(last->end, now);
    }
    wave->unsettled += wave->unsettled == wave->open.next;
    gfx9_add_row(wave, (Row){start, now + 4, now + 4 - start, .category = IMMED});
}

/* The phase is a running guess, shared by all waves, at how late Instruction tokens are. */
static inline uint32_t gfx9_next_phase(const Gfx9Wave *wave, const Row *row, uint32_t phase) {
    return phase + ((uint64_t)row->time < (uint64_t)wave->open.next[-2].end);
}

static inline __attribute__((always_inline)) void gfx9_type_row(Gfx9Wave *wave, Row *row, const Kind *kind, int64_t now,
                                                                uint32_t phase) {
    int64_t issued = row->time, end = max_i64(now - kind->lags[(phase + wave->simd) & 3], issued);
    if (UNLIKELY(issued < row[-1].end)) {
        trim(row - 1, issued);
        end = row->stall ? max_i64(end, row[-1].end) : end;
    }
    if (row->stall) {
        row->time = max_i64(issued - row->stall, row[-1].end);
        row->stall = max_i64(issued - row->time, 0);
    }
    row->end = end + 4;
    row->category = kind->category;
    row->kind = kind->kind;
    wave->unsettled = row + 1;
}
