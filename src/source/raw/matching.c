#include "source/raw/matching.h"

#define INLINED static inline __attribute__((always_inline))

enum { MOST_MISSES = 1000, NOT_PINNED = -1 };

typedef struct {
    const Matcher *matcher;
    const RawWave *wave;
    const Line *lines;
    DecodedWave *decoded;
    uint8_t *marks;

    RowReader reader; /* past the row in hand */
    Row row;          /* the one in hand */
    size_t number;    /* its own */
    size_t limit;     /* up to this row there is no anchor, and there is room */
    const Anchor *anchor, *anchors_end;

    InstructionPacker packer;
    int64_t last_end;
    int32_t expected, last_line;
    int misses, skips;
    int32_t mute_wait; /* a barrier wait that ran just before the row in hand; or NOT_PINNED */
} Walk;

INLINED void put(Walk *walk, Row row, int32_t line) {
    pack_at_row(&walk->packer, row.time, row.stall, row.end - row.time, row.category, line, 0);
    walk->last_end = row.end;
}

INLINED int32_t successor(const Line *line, Row row) {
    return row.category == JUMP ? line->target : line->next;
}

/* A barrier wait that left no token lasts from the row before it to this one, and takes at least a cycle if it can. */
static void put_mute_wait(Walk *walk) {
    int64_t start = walk->last_end;
    walk->row.time += walk->row.time == start && walk->row.end > start + 1;
    put(walk, (Row){start, max_i64(start, walk->row.time), 0, .category = IMMED}, walk->mute_wait);
    walk->mute_wait = NOT_PINNED;
}

static void advance(Walk *walk, int32_t line) {
    if (walk->mute_wait != NOT_PINNED)
        put_mute_wait(walk);
    put(walk, walk->row, line);
    walk->last_line = line;
    if (++walk->number < walk->wave->row_count)
        walk->row = read_row(&walk->reader);
}

static void assign(Walk *walk, int32_t line) {
    walk->expected = successor(&walk->lines[line], walk->row);
    walk->misses = 0;
    advance(walk, line);
}

/* A scaled matrix instruction first loads its scales, which the trace does not show. It has no branch, since none could
 * be predicted. */
INLINED void widen_between(Row *row, int64_t floor, int64_t ceiling) {
    int64_t moves = row->time > floor;
    row->time -= 4 * moves;
    row->end += 4 * (row->end + 4 - 3 * moves <= ceiling);
}

INLINED void widen_scaled(Row *row, int64_t floor, Row following, const RawWave *wave) {
    widen_between(row, floor, LIKELY(following.category) ? following.time : wave->has_ended ? wave->end : 0);
}

/* Copies up to `count` words for as long as they fit the lines that follow the last one, and gives how many. Nearly
 * every row goes this way. */
static __attribute__((noinline)) size_t copy_straight_words(Walk *walk, size_t count) {
    const RowWord *words = walk->reader.next;
    const uint32_t *fits = walk->matcher->program->straight_fits + walk->expected;
    PackedInstruction *packed = walk->packer.next;
    int64_t time = walk->reader.time;
    int64_t moved = time - walk->packer.last_time; /* how much earlier the last row begins than in the trace */
    PackedInstruction last = packed[-1];
    size_t i = 0;
    for (; i < count && fits[i] >> word_category(words[i]) & 1; i++) {
        RowWord word = words[i];
        int64_t step = word.step + moved;
        moved = 0;
        if (fits[i] & IS_SCALED) {
            Category following = word_category(words[i + 1]);
            if (UNLIKELY(following == NO_CATEGORY || following == WIDE_ROW)) {
                moved = step - word.step;
                break;
            }
            Row row = {0, packed_duration(word), 0, .category = VALU};
            widen_between(&row, packed_duration(last) - step, words[i + 1].step);
            word.sizes += (uint32_t)(row.end - row.time - packed_duration(word)) << DURATION_SHIFT;
            moved = -row.time;
        }
        time += word.step;
        packed[i] = last = (PackedInstruction){{(int16_t)(step - moved), 1, word.sizes}};
    }
    walk->reader = (RowReader){words + i, time};
    walk->expected += (int32_t)i;
    walk->packer = (InstructionPacker){packed + i, time - moved, walk->expected, NULL};
    walk->last_line = walk->expected - 1;
    walk->last_end = time - moved + packed_duration(last);
    return i;
}

/* Goes on for as long as rows fit, up to `limit`. */
static void assign_fitting_rows(Walk *walk) {
    for (; walk->number < walk->limit; walk->row = read_row(&walk->reader)) {
        int32_t at = walk->expected;
        const Line *line = &walk->lines[at];
        if (line->fit.kind == SCALED && walk->row.category == VALU) {
            widen_scaled(&walk->row, walk->last_end, peek_row(walk->reader), walk->wave);
        } else if (line->fit.kind == BARRIER_ENTRY && walk->row.category == MESSAGE && walk->number + 1 < walk->limit &&
                   peek_row(walk->reader).category == IMMED) {
            put(walk, walk->row, at);
            walk->row = read_row(&walk->reader);
            walk->number++;
        } else if (!(line->fit.plain_fits >> walk->row.category & 1)) {
            return;
        }
        const PackedInstruction *packed = walk->packer.next;
        put(walk, walk->row, at);
        walk->last_line = at;
        walk->misses = 0;
        walk->expected = successor(line, walk->row);
        walk->number++;
        if (walk->expected == at + 1 && walk->packer.next == packed + 1 &&
            (uint64_t)(walk->reader.time - walk->row.time) <= 4)
            walk->number += copy_straight_words(walk, walk->limit - walk->number);
    }
}

/* Sets `limit`. A step may put one row past it, and each may have a mute wait before it. */
static bool make_room(Walk *walk) {
    enum { BATCH = 1024, ROOM = 2 * MOST_PACKED_PER_INSTRUCTION };
    __typeof__(walk->decoded->instructions) *packed = &walk->decoded->instructions;
    size_t batch = min_size(BATCH, walk->wave->row_count - walk->number);
    packed->count = walk->packer.next ? (size_t)(walk->packer.next - packed->items) : 0;
    if (!vec_reserve(packed, packed->count + (walk->wave->row_count - walk->number) + (batch + 2) * ROOM))
        return false;
    walk->packer.next = packed->items + packed->count;
    walk->limit = walk->number + batch;
    if (walk->anchor < walk->anchors_end && walk->anchor->row >= walk->number)
        walk->limit = min_size(walk->limit, walk->anchor->row);
    return true;
}

static bool leave_unmatched(Walk *walk, size_t until) {
    int32_t line = walk->matcher->program->none ? UNMATCHED_ROW : NO_ROW;
    for (size_t room = 0; walk->number < min_size(until, walk->wave->row_count); room--) {
        if (!room) {
            const Anchor *anchor = walk->anchor;
            walk->anchor = walk->anchors_end;
            if (!make_room(walk))
                return false;
            walk->anchor = anchor;
            room = walk->limit - walk->number;
        }
        advance(walk, line);
    }
    return true;
}

/* Uses up the anchors that are due. Rows in code that is missing, such as a callee's, are passed over to the next. */
static bool use_anchors(Walk *walk, int32_t *pinned) {
    const Program *program = walk->matcher->program;
    while (walk->anchor < walk->anchors_end && walk->anchor->row <= walk->number &&
           walk->number < walk->wave->row_count) {
        Anchor anchor = *walk->anchor++;
        if (anchor.row != walk->number)
            continue;
        int32_t line =
            anchor.location ? program_find(program, walk->matcher->locations[anchor.location]) : program->none;
        if (line != program->none) {
            *pinned = line;
        } else if (walk->anchor < walk->anchors_end && walk->anchor->row > walk->number) {
            if (!make_room(walk))
                return false;
            if (*pinned != NOT_PINNED)
                advance(walk, *pinned);
            *pinned = NOT_PINNED;
            if (!leave_unmatched(walk, walk->anchor->row))
                return false;
        }
    }
    return true;
}

static void note_slip(Walk *walk) {
    add_fault(&walk->decoded->facts.slips, walk->row.time);
}

/* The walk slides over instructions, and never over rows. False if it must stop. */
static bool slide(Walk *walk, const Line *line) {
    note_slip(walk);
    walk->expected = line->next;
    return !line->fit.is_landmark && ++walk->misses < MOST_MISSES;
}

/* These two take one step, and give false if the walk must stop. */
static bool step_gfx9(Walk *walk, int32_t pinned) {
    int32_t at = pinned == NOT_PINNED ? walk->expected : pinned;
    const Line *line = &walk->lines[at];
    Category category = walk->row.category;
    if (pinned != NOT_PINNED || (line->fit.kind == BARRIER_ENTRY && category == MESSAGE)) {
        assign(walk, at);
        if (line->fit.kind == BARRIER_ENTRY && walk->number < walk->wave->row_count)
            advance(walk, pinned != NOT_PINNED || walk->row.category == IMMED ? at : UNMATCHED_ROW);
        return true;
    }
    if (line->fit.kind == NO_CODE || category == UNTYPED)
        return false;
    if (line->fit.kind == SILENT) {
        walk->expected = line->next;
    } else if (line->fit.plain_fits >> category & 1 || (line->fit.kind == SCALED && category == VALU)) {
        if (line->fit.kind == SCALED)
            widen_scaled(&walk->row, walk->last_end, peek_row(walk->reader), walk->wave);
        assign(walk, at);
    } else if (peek_row(walk->reader).category == line->fit.kind && category == walk->lines[line->next].fit.kind) {
        note_slip(walk); /* the two rows came in the wrong order */
        put(walk, read_row(&walk->reader), at);
        walk->number++;
        walk->misses = 0;
        walk->expected = line->next;
    } else {
        return slide(walk, line);
    }
    return true;
}

static bool fits_rdna(const Walk *walk, const Line *line, Category category) {
    if (line->barrier_wait)
        return walk->marks[line->barrier_wait] != MUTE && (category == IMMED || category == MESSAGE);
    return line->fit.plain_fits >> category & 1;
}

/* An instruction that no lane runs needs no unit. */
static bool was_skipped(const Line *line, Category category) {
    return category == IMMED && (line->fit.kind == SMEM || (line->fit.kind >= VMEM && line->fit.kind <= VALU));
}

/* Whether the rows fit the code after the wait. Like AMD's decoder, it looks at every second row. */
static bool wait_left_no_row(const Walk *walk, const Line *wait) {
    enum { FURTHEST = 1 << 12 };
    RowReader reader = walk->reader;
    const Line *line = &walk->lines[wait->next];
    uint8_t first_kind = NO_CATEGORY;
    Row row = walk->row;
    for (int i = 0; row.category && i < FURTHEST; i++, row = read_row(&reader)) {
        const Line *following = &walk->lines[successor(line, row)];
        if (following->fit.kind == NO_CODE)
            break;
        if (line->fit.kind != SILENT && line->fit.kind != UNKNOWN_KIND) {
            if (!fits_rdna(walk, line, row.category) && !was_skipped(line, row.category))
                return false;
            bool tells = row.category != IMMED && line->fit.kind != VALU;
            if ((tells && first_kind && first_kind != line->fit.kind) || !read_row(&reader).category)
                break;
            first_kind = tells ? line->fit.kind : first_kind;
        }
        line = following;
    }
    return true;
}

static bool step_rdna(Walk *walk, int32_t pinned) {
    if (pinned != NOT_PINNED) {
        while (walk->lines[pinned].fit.kind == SILENT)
            pinned = walk->lines[pinned].next;
        if (walk->lines[pinned].fit.kind == NO_CODE)
            return false;
        assign(walk, pinned);
        return true;
    }
    const Line *line = &walk->lines[walk->expected];
    Category category = walk->row.category;
    uint8_t *mark = &walk->marks[line->barrier_wait];
    if (line->fit.kind == NO_CODE)
        return false;
    if (line->fit.kind == SILENT || line->fit.kind == UNKNOWN_KIND) {
        walk->expected = line->next;
        return true;
    }
    if (line->barrier_wait && walk->matcher->engine->has_mute_barriers && *mark != LOUD &&
        (category != IMMED || wait_left_no_row(walk, line))) {
        *mark = MUTE;
        walk->mute_wait = walk->mute_wait == NOT_PINNED && walk->number ? walk->expected : walk->mute_wait;
        walk->expected = line->next;
        return true;
    }
    if (was_skipped(line, category)) {
        walk->skips++;
    } else if (!fits_rdna(walk, line, category)) {
        if (!line->fit.is_waitcnt || !walk->skips)
            return slide(walk, line);
        walk->skips--;
    }
    *mark = LOUD;
    assign(walk, walk->expected);
    return true;
}

static bool follow_code(Walk *walk) {
    size_t count = walk->wave->row_count;
    for (bool goes_on = true; goes_on && walk->number < count;) {
        int32_t pinned = NOT_PINNED;
        if (walk->number < walk->limit && walk->mute_wait == NOT_PINNED)
            assign_fitting_rows(walk);
        if (walk->number >= walk->limit && !(use_anchors(walk, &pinned) && make_room(walk)))
            return false;
        if (walk->number == count)
            break;
        if (walk->row.category == CONTEXT)
            advance(walk, pinned == NOT_PINNED ? UNMATCHED_ROW : pinned);
        else
            goes_on = (walk->matcher->program->is_rdna ? step_rdna : step_gfx9)(walk, pinned);
    }
    return true;
}

/* Rows can fit the wrong code by chance, but then they do not end where it does. */
static void check_ending(Walk *walk) {
    const Line *next = &walk->lines[walk->expected];
    while (next->fit.kind == SILENT)
        next = &walk->lines[next->next];
    if (walk->wave->has_ended && walk->last_line >= 0 && !walk->lines[walk->last_line].fit.ends_wave &&
        !next->fit.ends_wave)
        add_fault(&walk->decoded->facts.slips, walk->last_end);
}

/* Most waves are one piece, which need not be copied. NULL on failure. */
static const RowWord *fetch_rows(const Spooled *pieces, size_t count, MatchScratch *scratch, sqtt_error *err) {
    if (count == 1)
        return spooled_bytes(*pieces, &scratch->words, err);
    for (size_t i = 0; i < count; i++) {
        const void *bytes = spooled_bytes(pieces[i], &scratch->piece, err);
        if (!bytes)
            return NULL;
        buffer_add(&scratch->words, bytes, pieces[i].size);
    }
    return !scratch->words.failed || fail_memory(err) ? (const void *)scratch->words.bytes : NULL;
}

void match_wave(const Matcher *matcher, const RawWave *wave, DecodedWave *decoded, MatchScratch *scratch) {
    const Program *program = matcher->program;
    const Spooled *pieces = matcher->engine->row_pieces.items + wave->first_piece;
    scratch->words.length = 0;
    const RowWord *words = fetch_rows(pieces, wave->piece_count, scratch, &decoded->error);
    const Anchor *anchors = words ? spooled_bytes(pieces[wave->piece_count], &scratch->piece, &decoded->error) : NULL;
    decoded->facts = (WaveFacts){.begin = wave->begin, .end = wave->end, .cu = place_cu(wave->place)};
    decoded->bytes = (int64_t)(wave->row_count * sizeof *words);
    decoded->has_links = true;
    if ((decoded->has_failed = !anchors))
        return;
    Walk walk = {matcher,
                 wave,
                 program->lines,
                 decoded,
                 scratch->marks.items,
                 .reader = {words, wave->begin},
                 .anchor = anchors,
                 .anchors_end = anchors + pieces[wave->piece_count].size / sizeof *anchors,
                 .last_end = wave->begin,
                 .expected = program->none,
                 .last_line = UNMATCHED_ROW,
                 .mute_wait = NOT_PINNED};
    walk.row = read_row(&walk.reader);
    if ((program->none && !follow_code(&walk)) || !leave_unmatched(&walk, SIZE_MAX)) {
        decoded->has_failed = !fail_memory(&decoded->error);
        return;
    }
    decoded->instructions.count = (size_t)(walk.packer.next - decoded->instructions.items);
    check_ending(&walk);
    if (wave->spans_loss && program->none && !decoded->facts.slips.count)
        add_fault(&decoded->facts.slips, wave->begin);
}

bool clear_marks(MatchScratch *scratch, const Program *program) {
    if (!vec_reserve(&scratch->marks, (size_t)program->barrier_waits + 1))
        return false;
    memset(scratch->marks.items, UNMARKED, (size_t)program->barrier_waits + 1);
    return true;
}

void match_scratch_free(void *scratch) {
    MatchScratch *own = scratch;
    buffer_free(&own->words);
    buffer_free(&own->piece);
    vec_free(&own->marks);
}
