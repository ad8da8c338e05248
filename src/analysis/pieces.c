#include "analysis/pieces.h"

#include "analysis/matrix_windows.h"

/* By value, so that the caller's instruction can stay in registers. */
static uint32_t scope_of(ScopeWalk *scopes, Instruction instruction) {
    return scope_walk_follow(scopes, &instruction);
}

static inline __attribute__((always_inline)) bool add_window(PieceReader *reader, const Instruction *at,
                                                             const CodeRow *row, ChargeKey key) {
    if (UNLIKELY(row->matrix_cycles <= 0)) {
        reader->met_unknown_matrix |= row->matrix_cycles < 0;
        return true;
    }
    Interval time = matrix_window(at, row);
    return vec_push(&reader->windows, (MatrixWindow){time.start, time.stop, key, reader->traced.wave});
}

/* For an instruction that holds its wave up by a stall at most. `reached` is where the piece before it stops. */
static inline Piece piece_of(const Instruction *at, int64_t reached, uint32_t site, uint32_t scope) {
    return (Piece){max_i64(reached, at->time), max_i64(reached, issue_time(at)),
                   max_i64(reached, at->time + at->duration), charge_key(site, STATE_STALL, scope)};
}

/* Turns that piece into those of an instruction that never issues, and gives the last. The time of a wait is charged to
 * what it waited for. */
static inline Piece *hold(Piece *piece, const WaitTracker *waits, const Facts *facts) {
    State state = blocked_state(facts);
    Piece own = {state == STATE_ENDING ? piece[-1].stop : piece->blocked, piece->stop, piece->stop,
                 in_state(piece->key, state)};
    if (facts->counters.waits_on && waits->has_awaited) {
        piece->issued = piece->stop = piece->blocked;
        piece++;
        own.key = charge_key((uint32_t)waits->awaited.row, state, waits->awaited.tag);
    }
    *piece = own;
    return piece;
}

/* Inlined for each value of `has_scopes`, so that the commonest question pays for no other. False if memory ran out. */
static inline __attribute__((always_inline)) bool cut(PieceReader *reader, ScopeWalk *scopes, Pieces *pieces,
                                                      bool has_scopes) {
    enum { ANY_WORK = TRAIT_JOINS | TRAIT_WAITS | TRAIT_HOLDS | TRAIT_MATRIX };
    InstructionWalk walk = reader->traced.instructions;
    WaitTracker *waits = &reader->waits;
    const uint32_t unlisted = (uint32_t)scopes->trace->code.rows.count, kernel = scopes->open[0];
    Piece *last = pieces->items;
    *last = (Piece){walk.reached, walk.reached, walk.reached, 0};
    Instruction at;
    for (int64_t reached = walk.reached;; reached = walk.reached) {
        for (; !has_scopes && next_unmarked(&walk, &at, walk.traits, ANY_WORK); reached = walk.reached)
            *++last = piece_of(&at, reached, (uint32_t)at.row, kernel);
        if (!next_execution(&walk, &at))
            break;
        if (UNLIKELY(at.row == UNMATCHED_ROW))
            continue;
        uint32_t site = at.row < 0 ? unlisted : (uint32_t)at.row, scope = has_scopes ? scope_of(scopes, at) : kernel;
        if (has_scopes && UNLIKELY(scope == SCOPE_FAILED))
            return false;
        *++last = piece_of(&at, reached, site, scope);
        unsigned traits = walk.traits[site];
        if (traits & TRAIT_JOINS)
            wait_tracker_join(waits, &walk.rows[site].facts.counters, (Pending){at.row, scope});
        if (traits & TRAIT_WAITS)
            wait_tracker_wait(waits, &walk.rows[site].facts.counters);
        if (traits & TRAIT_HOLDS)
            last = hold(last, waits, &walk.rows[site].facts);
        else if (traits & TRAIT_MATRIX && !add_window(reader, &at, &walk.rows[site], in_state(last->key, STATE_MATRIX)))
            return false;
    }
    *++last = (Piece){walk.reached, walk.reached, INT64_MAX, charge_key(unlisted, STATE_STALL, NO_SCOPE)};
    pieces->count = (size_t)(last + 1 - pieces->items);
    return !waits->failed;
}

static bool cut_wave(PieceReader *reader, ScopeWalk *scopes, Pieces *pieces) {
    enum { MOST_PER_INSTRUCTION = 2, AT_THE_ENDS = 2 };
    const InstructionWalk *walk = &reader->traced.instructions;
    if (!vec_reserve(pieces, MOST_PER_INSTRUCTION * (size_t)(walk->end - walk->next) + AT_THE_ENDS))
        return false;
    scope_walk_begin_wave(scopes, reader->traced.wave);
    wait_tracker_begin_wave(&reader->waits, walk->rows);
    reader->windows.count = 0;
    return scope_walk_has_scopes(scopes) ? cut(reader, scopes, pieces, true) : cut(reader, scopes, pieces, false);
}

bool read_pieces_of_wave(PieceReader *reader, ScopeWalk *scopes, Wave *wave, Pieces *pieces, sqtt_error *err) {
    if (!read_wave(scopes->trace, wave, &reader->scratch, &reader->traced, err))
        return false;
    ScopeWalk own = *scopes;
    return !reader->traced.is_read || cut_wave(reader, scopes->plan.regions ? scopes : &own, pieces) ||
           fail_memory(err);
}

void piece_reader_free(PieceReader *reader) {
    wave_scratch_free(&reader->scratch);
    wait_tracker_free(&reader->waits);
    vec_free(&reader->windows);
}
