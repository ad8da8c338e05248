#include "source/raw/gfx9_wave.h"

#define LAG(phase, delay) (((phase) + (delay)) / 4 * 4)
#define KIND(number, category, delay) \
    [number] = {category, \
                (number) + 1, \
                {LAG(0, delay), LAG(1, delay), LAG(2, delay), LAG(3, delay)}, \
                (number) != SETS_PC && (number) != ENTERS_TRAP}

const Kind GFX9_KINDS[KIND_COUNT] = {KIND(0, SMEM, 5),
                                     KIND(16, SMEM, 5),
                                     KIND(1, SALU, 5),
                                     KIND(17, SALU, 5),
                                     KIND(2, VMEM, 0),
                                     KIND(3, VMEM, 0),
                                     KIND(4, FLAT, 0),
                                     KIND(14, FLAT, 0),
                                     KIND(6, LDS, 1),
                                     KIND(5, VALU, 2),
                                     KIND(18, VALU, 2),
                                     KIND(28, VALU, 2),
                                     KIND(12, JUMP, 1),
                                     KIND(13, NEXT, 1),
                                     KIND(15, MESSAGE, 1),
                                     KIND(SETS_PC, SALU, 0),
                                     KIND(ENTERS_TRAP, CONTEXT, 0)};

void gfx9_open(Recorder *recorder, Gfx9Wave *wave, Place place, int64_t begin, LocationId entry) {
    open_wave(recorder, &wave->open, place, begin, entry);
    wave->mode = RUNNING;
    wave->simd = (uint32_t)place_simd(place);
    wave->unsettled = wave->open.rows;
    wave->refusals[0] = wave->refusals[1] = NO_REFUSAL;
}

static void give_up_typing(Gfx9Wave *wave, const Row *end) {
    for (; wave->unsettled < end; wave->unsettled++)
        if (wave->unsettled->category == UNTYPED)
            wave->unsettled->stall = 0;
}

/* Only lost data leaves a row untyped for so long. */
void gfx9_make_room(Recorder *recorder, Gfx9Wave *wave) {
    give_up_typing(wave, wave->open.next - KEPT_ROWS + LEADING_ROWS);
    ptrdiff_t unsettled = wave->open.next - wave->unsettled;
    put_rows_away(recorder, &wave->open);
    wave->unsettled = wave->open.next - unsettled;
}

/* A memory instruction that faulted is issued again, and the first row lasts until then. */
static void lengthen_replayed(Gfx9Wave *wave, Row *row, uint32_t kind, int64_t now) {
    enum { FIRST_REPLAY = 19 };
    static const uint8_t repeated[] = {0, 16, 2, 3, 4, 14};
    if (kind - FIRST_REPLAY >= COUNT_OF(repeated))
        return;
    bool is_latest = true;
    for (Row *first = row; first-- > wave->open.rows;) {
        if (first->kind != GFX9_KINDS[repeated[kind - FIRST_REPLAY]].kind)
            continue;
        int64_t extra = is_latest && first < row - 1 ? max_i64(now + 4 - first->end, 0) : 0;
        first->stall += extra;
        first->end += extra;
        first->kind = 0;
        is_latest = false;
    }
}

/* NULL if there is none from `row` on. */
static Row *first_untyped(const Gfx9Wave *wave, Row *row) {
    while (row < wave->open.next && row->category != UNTYPED)
        row++;
    return row < wave->open.next ? row : NULL;
}

/* The next instruction to be typed takes the refusal, unless it has a later one. */
static void pass_on_refusal(Gfx9Wave *wave, Row *row) {
    Row *heir = first_untyped(wave, row + 1);
    int64_t refused = row->time - row->stall, *pending = &wave->refusals[wave->refusals[0] != NO_REFUSAL];
    if (row->stall && heir && !heir->stall)
        heir->stall = max_i64(heir->time - refused, 0);
    else if (row->stall && !heir)
        *pending = pending == wave->refusals ? refused : max_i64(*pending, refused);
}

/* For a replay, or a kind that has no row. */
static void discard(Gfx9Wave *wave, Row *row, uint32_t kind, int64_t now) {
    trim(row - 1, row->time);
    lengthen_replayed(wave, row, kind, now);
    pass_on_refusal(wave, row);
    wave->open.next--;
    memmove(row, row + 1, (size_t)(wave->open.next - row) * sizeof *row);
}

/* An anchor on the trap's own row belongs to the instruction that it interrupted. */
static void enter_trap(Gfx9Wave *wave) {
    OpenWave *open = &wave->open;
    size_t last = row_number(open, open->next) - 1;
    for (size_t i = open->anchors.count, left = HELD_ROWS; i-- && left--;)
        open->anchors.items[i].row += open->anchors.items[i].row == last;
    wave->mode = RETURNING;
}

void gfx9_settle(Recorder *recorder, Gfx9Wave *wave, uint32_t kind, int64_t now, uint32_t *phase) {
    Row *row = first_untyped(wave, wave->unsettled);
    wave->unsettled = row ? row : wave->open.next;
    if (!row)
        return;
    *phase = gfx9_next_phase(wave, row, *phase);
    if (GFX9_KINDS[kind].category)
        gfx9_type_row(wave, row, &GFX9_KINDS[kind], now, *phase);
    else
        discard(wave, row, kind, now);
    if (kind == SETS_PC)
        add_anchor(recorder, &wave->open, row_number(&wave->open, row) + 1, NOWHERE);
    else if (kind == ENTERS_TRAP)
        enter_trap(wave);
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
