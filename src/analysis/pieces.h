/* Cuts a wave's life into pieces that never overlap, each with the instruction that is behind it. */
#pragma once

#include "analysis/matrix_cycles.h"
#include "analysis/scope_walk.h"
#include "analysis/wait_counters.h"

/* No piece is in STATE_MATRIX: that is for the windows of matrix instructions, which lie over the pieces. */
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

enum { STATE_BITS = 3 };

/* What some cycles are put down to. */
typedef struct {
    uint32_t site; /* a row of code, or rows.count for a line that the code lacks; then STATE_BITS of State */
    uint32_t scope;
} Culprit;

static inline Culprit culprit_of(uint32_t row, State state, uint32_t scope) {
    return (Culprit){row << STATE_BITS | state, scope};
}

static inline State culprit_state(Culprit culprit) {
    return (State)(culprit.site & ((1 << STATE_BITS) - 1));
}

/* NULL for a line that the code lacks. */
static inline const CodeRow *culprit_row(Culprit culprit, const Code *code) {
    size_t row = culprit.site >> STATE_BITS;
    return row < code->rows.count ? &code->rows.items[row] : NULL;
}

enum { ELAPSED_CAUSE_COUNT = 23 };

extern const char *const ELAPSED_CAUSE_NAMES[ELAPSED_CAUSE_COUNT];

/* A position in those names. A line that the code lacks has the last, "unknown". */
int culprit_cause(Culprit culprit, const Code *code);

static inline const char *culprit_cause_name(Culprit culprit, const Code *code) {
    return ELAPSED_CAUSE_NAMES[culprit_cause(culprit, code)];
}

/* It starts where the one before it stops. */
typedef struct {
    int64_t stop;
    Culprit culprit;
} Piece;

typedef struct {
    int64_t start, stop;
    Culprit culprit;
    const Wave *wave;
} MatrixWindow;

typedef VEC(MatrixWindow) MatrixWindows;

/* The first piece is empty, and stops at the wave's begin. The last is an issue that starts at the end of the wave's
 * last instruction, and never stops. */
typedef VEC(Piece) Pieces;

/* A zeroed cutter can be freed. */
typedef struct {
    const Code *code;
    struct CuttingRule *rules; /* by row, then one for lines that the code lacks */
    WaitTracker waits;
    ScopeWalk scopes;
    MatrixWindows windows; /* of the last wave */
    bool met_unknown_matrix;
} Cutter;

/* Only these waves may then be cut. */
bool cutter_start(Cutter *cutter, Trace *trace, const WaveList *waves, MatrixModel model, ScopePlan plan,
                  ScopeTree *tree, sqtt_error *err);
/* Replaces `pieces`. False if memory ran out. */
bool cutter_cut(Cutter *cutter, const TracedWave *traced, Pieces *pieces);
void cutter_free(Cutter *cutter);
