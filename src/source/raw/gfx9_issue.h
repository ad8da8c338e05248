/* The two tokens that make rows, for the portable decoder and for its vector path. */
#pragma once

#include "source/raw/gfx9_wave.h"

enum { INSTRUCTION = 10, ISSUE = 13 };
enum { SIMDS = 4, SLOTS = 10, FIRST_STATUS_BIT = 8 };

typedef struct {
    int64_t clock;
    uint32_t phase;
    /* The waves that are running, or NULL: as an Instruction token names them, and as an Issue token does. */
    Gfx9Wave *running[SIMDS * 16], *by_status_bit[SIMDS * 32];
} Gfx9Core;

/* A status has two bits: refused, issued, or both for the end of a wait. */
static inline __attribute__((always_inline)) void take_issue(const Gfx9Core *core, uint64_t word, int64_t now) {
    enum { SIMD_BITS = 0x60, STATUS_BITS = 0xFFFFF << FIRST_STATUS_BIT };
    Gfx9Wave *const *waves = core->by_status_bit + (word & SIMD_BITS);
    for (uint64_t statuses = word & STATUS_BITS; statuses; statuses &= statuses - 1) {
        uint64_t bit = (unsigned)__builtin_ctzll(statuses);
        Gfx9Wave *wave = waves[bit];
        if (UNLIKELY(!wave))
            continue;
        if (LIKELY(bit & 1)) {
            gfx9_issue(wave, now);
        } else if (LIKELY(!(statuses >> bit & 2))) {
            gfx9_refuse(wave, now);
        } else {
            statuses &= statuses - 1;
            gfx9_end_wait(wave, now);
        }
    }
}

/* Takes Issue tokens, the usual Instruction tokens, and notices that only pass time: nearly all of a trace. Stops at
 * any other token, or a little before `end`, and gives that place. Without AVX2 it takes none. */
const uint8_t *gfx9_take_common_tokens(Gfx9Core *core, const uint8_t *at, const uint8_t *end);
