/* The static flow graph of a trace's code: every way that a wave could take, whether or not one did. */
#pragma once

#include "isa/registers.h"
#include "trace/code.h"

enum { NO_BLOCK = -1 };

/* Rows that run one after another. */
typedef struct {
    int32_t first, last;
    int32_t next[2];       /* each may be NO_BLOCK */
    uint32_t first_before; /* in CodeGraph.before; those of the next block follow */
    int32_t doubted_row;   /* with `doubt`, the worst in all the code that it is joined to */
    Doubt doubt;
    bool is_entry, is_reached; /* a function begins here, or a call returns; an entry leads to it */
} Block;

typedef struct {
    VEC(Block) blocks; /* in the order of the rows, and then one that marks the end */
    int32_t *before;   /* the reached blocks that lead to each */
    int32_t *block_of_row;
} CodeGraph;

/* Fills a zeroed graph, which the caller frees even after a failure. False if memory ran out. */
bool code_graph_build(CodeGraph *graph, const Code *code, const Control *controls);
void code_graph_free(CodeGraph *graph);

static inline size_t block_count(const CodeGraph *graph) {
    return graph->blocks.count - 1;
}

static inline const Block *block_at(const CodeGraph *graph, size_t row) {
    return &graph->blocks.items[graph->block_of_row[row]];
}
