/* Cuts a wave's life into pieces that never overlap, each with what it would be charged to. */
#pragma once

#include "analysis/scope_walk.h"
#include "analysis/wait_counters.h"

enum { STATE_BITS = 3 };

/* What some cycles are charged to: an instruction in some state, under a scope. */
typedef struct {
    uint32_t site; /* a row of code, or rows.count for a line that the code lacks; then STATE_BITS of State */
    uint32_t scope;
} ChargeKey;

static inline ChargeKey charge_key(uint32_t row, State state, uint32_t scope) {
    return (ChargeKey){row << STATE_BITS | state, scope};
}

static inline State charged_state(ChargeKey key) {
    return (State)(key.site & ((1 << STATE_BITS) - 1));
}

/* NULL for a line that the code lacks. */
static inline const CodeRow *charged_row(ChargeKey key, const Code *code) {
    return code_row_at(code, key.site >> STATE_BITS);
}

static inline Cause charged_cause(ChargeKey key, const Code *code) {
    const CodeRow *row = charged_row(key, code);
    return row ? cause_of(row->facts.unit, charged_state(key)) : CAUSE_UNKNOWN;
}

/* It starts where the one before it stops. None is in STATE_MATRIX: windows lie over the pieces. */
typedef struct {
    int64_t stop;
    ChargeKey key;
} Piece;

/* The first piece is empty, and stops at the wave's begin. The last is an issue that starts at the end of the wave's
 * last instruction, and never stops. */
typedef VEC(Piece) Pieces;

typedef struct {
    int64_t start, stop;
    ChargeKey key;
    const Wave *wave;
} MatrixWindow;

typedef VEC(MatrixWindow) MatrixWindows;

/* What one thread needs to read waves as pieces. A zeroed one is ready. */
typedef struct {
    WaveScratch scratch;
    TracedWave traced;     /* the last wave */
    MatrixWindows windows; /* of that wave */
    WaitTracker waits;
    bool met_unknown_matrix;
} PieceReader;

/* Replaces `pieces`, unless the wave is damaged: see `traced.is_read`. It changes `scopes` only if they are regions. */
bool read_pieces_of_wave(PieceReader *reader, ScopeWalk *scopes, Wave *wave, Pieces *pieces, sqtt_error *err);
void piece_reader_free(PieceReader *reader);
