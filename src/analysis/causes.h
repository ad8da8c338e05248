/* The one list of what a cycle can be put down to. */
#pragma once

#include "isa/facts.h"

typedef enum {
    STATE_ISSUE,
    STATE_STALL,
    STATE_WAIT,
    STATE_BARRIER,
    STATE_IDLE,
    STATE_ENDING,
    STATE_MATRIX,
    STATE_COUNT
} State;

/* The states before STATE_BARRIER have a cause for each unit, and the others have one each. */
typedef enum {
    CAUSE_BARRIER = UNIT_COUNT * STATE_BARRIER,
    CAUSE_IDLE,
    CAUSE_ENDING,
    CAUSE_MATRIX,
    CAUSE_UNKNOWN, /* at a line that the code lacks */
    CAUSE_COUNT
} Cause;

extern const char *const CAUSE_NAMES[CAUSE_COUNT];

static inline Cause cause_of(Unit unit, State state) {
    return (Cause)((state < STATE_BARRIER ? (int)unit : UNIT_COUNT - 1) * STATE_BARRIER + (int)state);
}

/* The state of a wave for as long as that instruction holds it up. */
static inline State blocked_state(const Facts *facts) {
    if (UNLIKELY(facts->class_id >= CLASS_WAIT)) {
        if (facts->kind == KIND_END)
            return STATE_ENDING;
        if (facts->class_id == CLASS_WAIT)
            return STATE_WAIT;
        if (facts->class_id == CLASS_BARRIER)
            return STATE_BARRIER;
    }
    return STATE_STALL;
}
