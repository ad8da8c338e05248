/* How far up a load could move, with the arithmetic that makes its address. */
#pragma once

#include "analysis/dataflow.h"

typedef enum {
    HELD_BY_ADDRESS,
    HELD_BY_STORE,
    HELD_BY_BARRIER,
    HELD_BY_MASK,
    HELD_BY_LDS,
    HELD_BY_BRANCH,
    HOLD_COUNT
} Hold;

extern const char *const HOLD_NAMES[HOLD_COUNT];

/* Each is a row, or NO_ROW. */
typedef struct {
    int32_t earliest;     /* before which it could be issued, within its block */
    Hold hold;            /* what the row before that is */
    int32_t last_use;     /* of the registers that it loads into, between there and the load */
    int32_t address_load; /* from vector memory or LDS, that its address depends on; in any block */
} Hoisting;

/* The row must be followed. */
Hoisting hoisting_of(const Dataflow *flow, const Code *code, int32_t row, ValueSearch *search);
