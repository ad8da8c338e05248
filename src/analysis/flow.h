/* The natural loops of the edges that a domain's waves really took. */
#pragma once

#include "analysis/analysis.h"

enum { NO_LOOP = -1 };

/* A line that instructions name. The first sites are the rows of code; the rest are lines that the code lacks. */
typedef struct {
    int64_t line, hits;
    int32_t loop;   /* the innermost that holds it */
    bool is_header; /* of that loop */
} Site;

typedef struct {
    const CodeRow *code; /* of its header; or NULL */
    int64_t header, parent_header, size;
    int32_t site, parent, depth;
} Loop;

typedef struct {
    Result base;
    VEC(Site) sites;
    uint8_t *is_boundary; /* by site: it is a header, or was reached from a site of another loop */
    IntMap unlisted;      /* line to site + 1 */
    VEC(Loop) loops;      /* by header line */
} Flow;

const Flow *flow_of(Trace *trace, const WaveList *waves, sqtt_error *err);

/* -1 for an instruction that is matched to no code. */
static inline int32_t flow_site(const Flow *flow, const Instruction *instruction) {
    if (LIKELY(instruction->row >= 0))
        return instruction->row;
    return instruction->row == NO_ROW ? (int32_t)intmap_get(&flow->unlisted, instruction->line) - 1 : -1;
}

static inline bool loop_holds(const Flow *flow, int32_t outer, int32_t inner) {
    while (inner != NO_LOOP && inner != outer)
        inner = flow->loops.items[inner].parent;
    return inner == outer;
}

/* The loop that a wave is still in when it comes to this site. A natural loop is entered only through its header. */
static inline int32_t loop_kept(const Flow *flow, int32_t current, const Site *site) {
    return site->is_header && !loop_holds(flow, site->loop, current) ? flow->loops.items[site->loop].parent
                                                                     : site->loop;
}
