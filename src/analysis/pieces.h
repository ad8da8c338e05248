/* Cuts a wave's life into pieces that never overlap, each with what it would be charged to. */
#pragma once

#include "analysis/scope_walk.h"
#include "analysis/wait_counters.h"

enum { STATE_BITS = 3 };

/* What some cycles are charged to: an instruction in some state, under a scope. From the highest bit: the row of code,
 * or rows.count for a line that the code lacks; the State; and the scope. */
typedef uint64_t ChargeKey;

enum { STATE_SHIFT = 32, ROW_SHIFT = STATE_SHIFT + STATE_BITS };

static inline ChargeKey charge_key(uint32_t row, State state, uint32_t scope) {
    return (uint64_t)row << ROW_SHIFT | (uint64_t)state << STATE_SHIFT | scope;
}

static inline uint32_t charged_site(ChargeKey key) {
    return (uint32_t)(key >> ROW_SHIFT);
}

static inline State charged_state(ChargeKey key) {
    return (State)(key >> STATE_SHIFT & ((1 << STATE_BITS) - 1));
}

static inline uint32_t charged_scope(ChargeKey key) {
    return (uint32_t)key;
}

static inline ChargeKey in_state(ChargeKey key, State state) {
    return (key & ~charge_key(0, (1 << STATE_BITS) - 1, 0)) | charge_key(0, state, 0);
}

/* NULL for a line that the code lacks. */
static inline const CodeRow *charged_row(ChargeKey key, const Code *code) {
    return code_row_at(code, charged_site(key));
}

static inline Cause charged_cause(ChargeKey key, const Code *code) {
    const CodeRow *row = charged_row(key, code);
    return row ? cause_of(row->facts.unit, charged_state(key)) : CAUSE_UNKNOWN;
}

/* From where the one before it stops, a wave is idle, then blocked, and then issues; each may take no time. No state is
 * STATE_MATRIX: windows lie over the pieces. */
typedef struct {
    int64_t blocked, issued, stop;
    ChargeKey key; /* while it is blocked */
} Piece;

/* The first piece is empty, and stops at the wave's begin. The last issues at the end of the wave's last instruction,
 * and never stops. */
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
