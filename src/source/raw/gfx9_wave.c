#include "source/raw/gfx9_wave.h"

const Kind GFX9_KINDS[KIND_COUNT] = {[0] = {SMEM, 5},
                                     [16] = {SMEM, 5},
                                     [1] = {SALU, 5},
                                     [17] = {SALU, 5},
                                     [2] = {VMEM, 0},
                                     [3] = {VMEM, 0},
                                     [4] = {FLAT, 0},
                                     [14] = {FLAT, 0},
                                     [6] = {LDS, 1},
                                     [5] = {VALU, 2},
                                     [18] = {VALU, 2},
                                     [28] = {VALU, 2},
                                     [12] = {JUMP, 1},
                                     [13] = {NEXT, 1},
                                     [15] = {MESSAGE, 1},
                                     [SETS_PC] = {SALU, 0},
                                     [ENTERS_TRAP] = {CONTEXT, 0}};

void gfx9_open(Recorder *recorder, Gfx9Wave *wave, Place place, int64_t begin, LocationId entry) {
    open_wave(recorder, &wave->open, place, begin, entry);
    wave->mode = RUNNING;
    wave->untyped = 0;
    wave->unsettled = wave->open.rows;
    wave->refusals[0] = wave->refusals[1] = NO_REFUSAL;
    memset(wave->latest, 0, sizeof wave->latest);
}

static void give_up_typing(Gfx9Wave *wave, const Row *end) {
    for (; wave->unsettled < end; wave->unsettled++) {
        if (wave->unsettled->category == UNTYPED) {
            wave->unsettled->stall = 0;
            wave->untyped--;
        }
    }
}

/* Only lost data leaves a row untyped for so long. */
void gfx9_make_room(Recorder *recorder, Gfx9Wave *wave) {
    give_up_typing(wave, wave->open.next - KEPT_ROWS);
    wave->unsettled -= HELD_ROWS - KEPT_ROWS;
    put_rows_away(recorder, &wave->open);
}

/* A memory instruction that faulted is issued again, and the first row lasts until then. */
static void lengthen_replayed(Gfx9Wave *wave, const Row *row, uint32_t kind, int64_t now) {
    enum { FIRST_REPLAY = 19 };
    static const uint8_t repeated[] = {0, 16, 2, 3, 4, 14};
    if (kind - FIRST_REPLAY >= COUNT_OF(repeated))
        return;
    size_t *latest = &wave->latest[repeated[kind - FIRST_REPLAY]];
    if (*latest > wave->open.facts.row_count && *latest < row_number(&wave->open, row)) {
        Row *first = &wave->open.rows[*latest - 1 - wave->open.facts.row_count];
        int64_t extra = max_i64(now + 4 - first->end, 0);
        first->stall += extra;
        first->end += extra;
    }
    *latest = 0;
}

/* The next instruction to be typed takes the refusal, unless it has a later one. */
static void pass_on_refusal(Gfx9Wave *wave, Row *row) {
    Row *heir = row + 1;
    while (wave->untyped && heir->category != UNTYPED)
        heir++;
    int64_t *refusal = wave->untyped ? &heir->stall : &wave->refusals[wave->refusals[0] != NO_REFUSAL];
    *refusal = max_i64(*refusal, row->stall);
}

void gfx9_discard(Gfx9Wave *wave, Row *row, uint32_t kind, int64_t now) {
    lengthen_replayed(wave, row, kind, now);
    pass_on_refusal(wave, row);
    wave->open.next--;
    memmove(row, row + 1, (size_t)(wave->open.next - row) * sizeof *row);
    wave->unsettled = row;
}

/* An anchor on the trap's own row belongs to the instruction that it interrupted. */
void gfx9_enter_trap(Gfx9Wave *wave) {
    OpenWave *open = &wave->open;
    size_t last = row_number(open, open->next) - 1;
    for (size_t i = open->anchors.count, left = HELD_ROWS; i-- && left--;)
        open->anchors.items[i].row += open->anchors.items[i].row == last;
    wave->mode = RETURNING;
}

void gfx9_resume(Recorder *recorder, Gfx9Wave *wave, int64_t now) {
    Row *last = last_row(&wave->open);
    add_anchor(recorder, &wave->open, row_number(&wave->open, wave->open.next), NOWHERE);
    if (last && last->category == CONTEXT)
        last->end = now + 4;
    wave->mode = RUNNING;
}

void gfx9_deliver(Recorder *recorder, Gfx9Wave *wave) {
    give_up_typing(wave, wave->open.next);
    deliver_wave(recorder, &wave->open);
    wave->mode = CLOSED;
}
