/* The values that registers hold in a trace's code, with who makes and who reads each. Rows are those of the Code. */
#pragma once

#include "analysis/code_graph.h"
#include "trace/result.h"

typedef enum __attribute__((packed)) {
    ORIGIN_WRITTEN,
    ORIGIN_MERGED, /* one of several, by the way that the wave came */
    ORIGIN_INITIAL
} Origin;

/* Where a result ends up. */
typedef enum __attribute__((packed)) {
    PURPOSE_ADDRESS,
    PURPOSE_MATRIX_OPERAND,
    PURPOSE_STORED,
    PURPOSE_CONTROL,
    PURPOSE_MIXED,
    NO_PURPOSE
} Purpose;

typedef struct {
    int32_t row;           /* that writes it, or before which it is merged or given */
    uint32_t first_source; /* of a merged one, in Dataflow.sources; NO_VALUE ends them */
    uint16_t number;       /* of its register */
    Origin origin;
    uint8_t half;
    uint8_t ends;      /* a bit for each Purpose, and one for a spill */
    bool is_read : 1;  /* by an instruction, or by a merge */
    bool is_bound : 1; /* to its register: it is merged, or written in part */
    bool is_accumulated : 1;
} Value;

#define NO_VALUE UINT32_MAX

/* The value is live before each of these rows. */
typedef struct {
    int32_t first, last;
    uint32_t value;
} Lifetime;

typedef struct {
    int32_t live[FILE_SPECIAL]; /* before it */
    uint32_t first_use;         /* those of the next row follow */
    Doubt doubt;                /* about its own operands */
    uint8_t ends[2];            /* of each half, as in Value */
} FlowRow;

typedef struct {
    Result base;
    CodeGraph graph;
    FlowRow *rows; /* and one that marks the end */
    size_t row_count;
    RegisterUses uses; /* each has a value, unless its row is not followed */
    VEC(Value) values;
    VEC(uint32_t) sources;
    VEC(Lifetime) lifetimes;
} Dataflow;

/* Up to DOUBT_CUT_SHORT a row is followed as far as can be, and its counts of live registers are lower bounds. */
static inline bool block_is_followed(const Block *block) {
    return block->is_reached && block->doubt <= DOUBT_CUT_SHORT;
}

static inline bool is_followed(const Dataflow *flow, size_t row) {
    return block_is_followed(block_at(&flow->graph, row));
}

static inline bool is_certain(const Dataflow *flow, size_t row) {
    return is_followed(flow, row) && !block_at(&flow->graph, row)->doubt;
}

#define FOR_USES(use, flow, row) \
    for (const RegisterUse *(use) = (flow)->uses.items + (flow)->rows[row].first_use; \
         (use) < (flow)->uses.items + (flow)->rows[(row) + 1].first_use; (use)++)
