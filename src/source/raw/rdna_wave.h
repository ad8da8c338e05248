/* The rows of one traced wave of RDNA. Only a Ready token makes a stall, and a wait takes the whole gap before it. */
#pragma once

#include "source/raw/rdna_formats.h"
#include "source/raw/recorder.h"

typedef struct {
    int64_t since; /* when it last began to wait, stall or run */
    bool is_stalled;
    bool is_trapped; /* in the trap handler, or being switched: its instructions give no rows */
    bool in_barrier; /* its last row is a barrier, which the next token ends */
    OpenWave open;
} RdnaWave;

static inline void rdna_add_row(Recorder *recorder, RdnaWave *wave, Row row) {
    *wave->open.next++ = row;
    if (UNLIKELY(is_full(&wave->open)))
        put_rows_away(recorder, &wave->open);
}

static inline void enter(RdnaWave *wave, bool is_stalled, int64_t now) {
    wave->since = max_i64(wave->since, now);
    wave->is_stalled = is_stalled;
}

static inline void leave_barrier(RdnaWave *wave, int64_t now) {
    if (LIKELY(!wave->in_barrier))
        return;
    Row *row = wave->open.next - 1;
    wave->in_barrier = false;
    if (row->category == IMMED) {
        enter(wave, false, max_i64(row->end, now + 1));
        row->category = MESSAGE;
        row->end = max_i64(now, row->time);
    }
}

static inline void rdna_stall(RdnaWave *wave, int64_t now) {
    leave_barrier(wave, now - 1);
    enter(wave, true, now);
}

static inline void rdna_issue(Recorder *recorder, RdnaWave *wave, int64_t now, Category category, int64_t cycles) {
    leave_barrier(wave, now);
    if (UNLIKELY(wave->is_trapped))
        return;
    int64_t start = wave->is_stalled ? min_i64(wave->since, now) : now;
    enter(wave, false, now);
    rdna_add_row(recorder, wave, (Row){start, now + cycles, now - start, .category = category});
}

/* An instruction that needs no unit is over. */
static inline void rdna_end_wait(Recorder *recorder, RdnaWave *wave, int64_t now) {
    leave_barrier(wave, now);
    if (UNLIKELY(wave->is_trapped))
        return;
    const Row *last = last_row(&wave->open);
    int64_t start = last ? min_i64(last->end, now) : now;
    enter(wave, false, now + 1);
    rdna_add_row(recorder, wave, (Row){start, now + 1, now - start, .category = IMMED});
}

static inline void rdna_interrupt(Recorder *recorder, RdnaWave *wave, int64_t now) {
    wave->is_trapped = true;
    rdna_add_row(recorder, wave, (Row){now, now + 1, 0, .category = CONTEXT});
}

static inline void stretch_interruption(RdnaWave *wave, int64_t now) {
    Row *last = last_row(&wave->open);
    if (last && last->category == CONTEXT)
        last->end = max_i64(last->end, now + 1);
}

static inline void await_address(Recorder *recorder, RdnaWave *wave) {
    add_anchor(recorder, &wave->open, row_number(&wave->open, wave->open.next), NOWHERE);
}

static inline void rdna_operate(Recorder *recorder, RdnaWave *wave, int64_t now, uint32_t code, Operation operation) {
    leave_barrier(wave, now);
    if (UNLIKELY(code == TRAP)) {
        rdna_interrupt(recorder, wave, now);
    } else if (UNLIKELY(code == TRAP_RETURN)) {
        await_address(recorder, wave);
        stretch_interruption(wave, now);
        wave->is_trapped = false;
    } else if (LIKELY(!wave->is_trapped)) {
        wave->open.facts.end = now;
        if (operation.category)
            rdna_issue(recorder, wave, now, operation.category, operation.cycles);
        if (UNLIKELY(code == INDIRECT_JUMP))
            await_address(recorder, wave);
        if (UNLIKELY(code == BARRIER)) {
            rdna_end_wait(recorder, wave, now);
            wave->in_barrier = recorder->engine->generation < 12;
        }
    }
}

/* s_endpgm sends no token, and lasts from the row before to the wave's end. */
static inline void rdna_finish(Recorder *recorder, RdnaWave *wave, int64_t now) {
    const Row *last = last_row(&wave->open);
    enter(wave, false, now);
    wave->open.facts.end = now;
    wave->open.facts.has_ended = true;
    if (last && !wave->is_trapped && last->end < now)
        rdna_add_row(recorder, wave, (Row){last->end, now, 0, .category = MESSAGE});
}
