#include "analysis/pieces.h"

#include "analysis/matrix_windows.h"

/* Gives the new last piece. It writes in any case, since a branch here is hard to predict. */
static inline Piece *extend(Piece *last, int64_t *reached, int64_t stop, ChargeKey key) {
    last[1] = (Piece){stop, key};
    last += stop > *reached;
    *reached = max_i64(*reached, stop);
    return last;
}

/* By value, so that the caller's instruction can stay in registers. */
static uint32_t scope_of(ScopeWalk *scopes, Instruction instruction) {
    return scope_walk_step(scopes, &instruction);
}

static bool add_window(PieceReader *reader, Instruction at, const CodeRow *row, uint32_t scope) {
    reader->met_unknown_matrix |= row->matrix_cycles < 0;
    Interval time = matrix_window(&at, row);
    MatrixWindow window = {time.start, time.stop, charge_key((uint32_t)at.row, STATE_MATRIX, scope),
                           reader->traced.wave};
    return row->matrix_cycles < 0 || vec_push(&reader->windows, window);
}

/* False if memory ran out. */
static bool cut(PieceReader *reader, ScopeWalk *scopes, Pieces *pieces) {
    enum { MOST_PER_INSTRUCTION = 3, AT_THE_ENDS = 2 };
    static const CodeRow unlisted_row = {.facts.class_id = CLASS_OTHER};
    InstructionWalk walk = reader->traced.instructions;
    if (!vec_reserve(pieces, MOST_PER_INSTRUCTION * (size_t)(walk.end - walk.next) + AT_THE_ENDS))
        return false;
    scope_walk_begin_wave(scopes, reader->traced.wave);
    wait_tracker_begin_wave(&reader->waits, walk.rows);
    reader->windows.count = 0;
    const uint32_t unlisted = (uint32_t)scopes->trace->code.rows.count;
    int64_t reached = walk.reached;
    Piece *last = pieces->items;
    *last = (Piece){reached, charge_key(unlisted, STATE_IDLE, NO_SCOPE)};
    for (Instruction at; next_execution(&walk, &at);) {
        if (UNLIKELY(at.row == UNMATCHED_ROW))
            continue;
        const CodeRow *row = at.row < 0 ? &unlisted_row : &walk.rows[at.row];
        uint32_t site = at.row < 0 ? unlisted : (uint32_t)at.row, scope = scope_of(scopes, at);
        if (UNLIKELY(scope == SCOPE_FAILED))
            return false;
        State blocked = blocked_state(&row->facts);
        last = extend(last, &reached, at.time, charge_key(site, blocked == STATE_ENDING ? blocked : STATE_IDLE, scope));
        reader->waits.tag = scope;
        wait_tracker_step(&reader->waits, at.row);
        if (blocked != STATE_STALL || row->facts.class_id == CLASS_NOP) {
            Pending behind = reader->waits.has_awaited ? reader->waits.awaited : (Pending){(int32_t)site, scope};
            last = extend(last, &reached, at.time + at.duration, charge_key((uint32_t)behind.row, blocked, behind.tag));
            continue;
        }
        last = extend(last, &reached, issue_time(&at), charge_key(site, STATE_STALL, scope));
        last = extend(last, &reached, at.time + at.duration, charge_key(site, STATE_ISSUE, scope));
        if (UNLIKELY(row->matrix_cycles) && !add_window(reader, at, row, scope))
            return false;
    }
    *++last = (Piece){INT64_MAX, charge_key(unlisted, STATE_ISSUE, NO_SCOPE)};
    pieces->count = (size_t)(last + 1 - pieces->items);
    return !reader->waits.failed;
}

bool read_pieces_of_wave(PieceReader *reader, ScopeWalk *scopes, Wave *wave, Pieces *pieces, sqtt_error *err) {
    if (!read_wave(scopes->trace, wave, &reader->scratch, &reader->traced, err))
        return false;
    ScopeWalk own = *scopes;
    return !reader->traced.is_read || cut(reader, scopes->plan.regions ? scopes : &own, pieces) || fail_memory(err);
}

void piece_reader_free(PieceReader *reader) {
    wave_scratch_free(&reader->scratch);
    wait_tracker_free(&reader->waits);
    vec_free(&reader->windows);
}
