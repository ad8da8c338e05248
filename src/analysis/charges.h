/* Adds cycles up by what they are charged to. Behind a barrier is whatever the last wave to arrive was doing. */
#pragma once

#include "analysis/pieces.h"

typedef struct {
    ChargeKey key;
    int64_t cycles, through_barriers;
} Charge;

typedef VEC(Charge) Charges;

/* A stretch of time with one key. */
typedef struct {
    const Wave *wave; /* whose cycles they are */
    Wave *late;       /* the other wave for which that waits at a barrier, or NULL */
    int64_t start, stop;
    ChargeKey key;
} ChargedTime;

typedef VEC(ChargedTime) ChargedTimes;

enum { RECENT_CHARGES = 1 << 14 };

/* A zeroed one is empty. */
typedef struct {
    bool lists_times; /* it keeps each stretch in `times`, and adds nothing up */
    Charges sums;
    ChargedTimes times;
    ChargedTimes delays; /* at barriers that have yet to be followed */
    IntMap numbers;      /* positions in `sums`, from 1 */
    uint32_t *recent;    /* likewise from 0, as last found for each site; it may be stale */
    bool failed;         /* memory ran out */
} Charging;

/* Empties it. False if memory ran out. */
bool charging_start(Charging *charging, bool lists_times);
void charging_free(Charging *charging);
/* False if memory ran out, now or in any call before. */
bool charging_absorb(Charging *charging, const Charging *part);

/* NULL if memory ran out. */
Charge *charging_find(Charging *charging, ChargeKey key);
/* Joins the stretch to the last one, if it continues that. Its members come apart, so that they can be in registers. */
void charging_list(Charging *charging, const Wave *wave, Wave *late, int64_t start, int64_t stop, ChargeKey key);

static inline size_t recent_place(ChargeKey key) {
    return (key >> STATE_SHIFT) % RECENT_CHARGES;
}

static inline __attribute__((always_inline)) void charge(Charging *charging, ChargedTime time) {
    if (UNLIKELY(charging->lists_times)) {
        charging_list(charging, time.wave, time.late, time.start, time.stop, time.key);
        return;
    }
    size_t position = charging->recent[recent_place(time.key)];
    bool is_recent = LIKELY(position < charging->sums.count && charging->sums.items[position].key == time.key);
    Charge *found = is_recent ? &charging->sums.items[position] : charging_find(charging, time.key);
    if (!is_recent && !found)
        return;
    found->cycles += time.stop - time.start;
    found->through_barriers += time.late ? time.stop - time.start : 0;
}

/* The key is the barrier's, which keeps the cycles in which no late wave was there. */
static inline __attribute__((always_inline)) void charge_barrier(Charging *charging, ChargedTime delay) {
    if (!delay.late)
        charge(charging, delay);
    else if (!vec_push(&charging->delays, delay))
        charging->failed = true;
}

/* Reads the late waves again, and leaves no delay. */
bool charging_follow_barriers(Charging *charging, ScopeWalk *scopes, sqtt_error *err);

/* Takes its sums, by site and then by scope. */
Charges charging_take_sums(Charging *charging);
