/* The wait counters that an instruction joins, or waits on. */
#pragma once

#include "base/buffer.h"
#include "isa/operands.h"
#include "isa/targets.h"

/* In the order in which one wait retires them. Before gfx12, LOAD is vmcnt, STORE vscnt and DS lgkmcnt. */
typedef enum {
    COUNTER_BVH,
    COUNTER_EXPORT,
    COUNTER_SAMPLE,
    COUNTER_SCALAR,
    COUNTER_STORE,
    COUNTER_LOAD,
    COUNTER_TENSOR,
    COUNTER_ASYNC,
    COUNTER_DS,
    COUNTER_COUNT
} Counter;

/* The masks have a bit for each counter. */
typedef struct {
    uint16_t joins, waits_on;
    uint8_t limits[COUNTER_COUNT]; /* how many operations a wait leaves pending */
    bool counts_twice : 1;
    bool returns_out_of_order : 1;
} CounterFacts;

/* As the generation's assembly spells it. */
const char *wait_counter_name(Counter counter, const Generation *generation);

/* The text of a wait on gfx9. A counter with NO_COUNT is not waited for. */
void spell_wait(Buffer *text, int vmcnt, int lgkmcnt);

/* `class_id` is an InstructionClass. */
CounterFacts counters_joined(Chars opcode, int class_id, bool only_writes, const Generation *generation);
CounterFacts counters_awaited(Chars opcode, const Operands *operands, const Generation *generation);
