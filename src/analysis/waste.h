/* Vector instructions that a kernel could do without. Only what is certain is called waste. */
#pragma once

#include "analysis/expansions.h"
#include "analysis/flow.h"

typedef enum __attribute__((packed)) {
    WASTE_IDENTITY,
    WASTE_UNREAD,
    WASTE_INVARIANT,
    WASTE_EXPANSION,
    NO_WASTE
} WasteKind;

extern const char *const WASTE_NAMES[NO_WASTE];

typedef struct {
    WasteKind kind;
    uint8_t held_registers; /* of an invariant one: how many more the loop would need, to have its result at hand */
    Expansion expansion;
} Waste;

/* One for each row, which the caller frees. NULL if memory ran out. */
Waste *find_waste(const Dataflow *flow, const Flow *loops, const Code *code, const Generation *generation);
