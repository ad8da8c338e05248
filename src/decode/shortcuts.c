#include "decode/shortcuts.h"

/* A state is a wave's depth, a tag for its kernel, and its node if it is running. None is 0. */
enum { DEPTH_BITS = 13, TAG_LIMIT = 1 << (32 - DEPTH_BITS) };

static uint32_t depth_in(uint64_t state) {
    return state & ((1 << DEPTH_BITS) - 1);
}

static uint32_t tag_in(uint64_t state) {
    return (uint32_t)state >> DEPTH_BITS;
}

static uint32_t node_in(uint64_t state) {
    return (uint32_t)(state >> 32);
}

/* What one word does in one state, and what that has added up to. It fills one cache line. */
struct Move {
    uint64_t state, word, next_state;
    int64_t scope_mask; /* all ones unless it is a point */
    int64_t cycles, hits, count;
    uint32_t payload_words;
    bool enters, is_idle;
};

/* While the table is small it is kept sparse, so that the first probe nearly always hits. */
enum { FIRST_MOVE_BITS = 6, MOST_MOVE_BITS = 18, SPARSENESS = 6 };

/* What is known of one place, ahead of its Seat, Lane and Position. A zeroed one takes no record. */
struct Runner {
    int64_t last_time, until;
    int64_t since, marker_time;
    uint64_t state;
    uint32_t awaited_words, header; /* of a payload */
};

/* The move, or the empty place for it. */
static inline Move *place_for(MoveTable table, uint64_t state, uint64_t word) {
    size_t at = (state + (word << 20)) * UINT64_C(0x9E3779B97F4A7C15) >> table.shift;
    while (UNLIKELY(table.items[at].state != state || table.items[at].word != word) && table.items[at].state)
        at = (at + 1) & UINT64_MAX >> table.shift;
    return &table.items[at];
}

static size_t size_of(MoveTable table) {
    return table.items ? (UINT64_MAX >> table.shift) + 1 : 0;
}

static void grow(MoveTable *table) {
    int bits = table->items ? 64 - table->shift + 2 : FIRST_MOVE_BITS;
    MoveTable larger = {bits <= MOST_MOVE_BITS ? new_array(Move, (size_t)1 << bits) : NULL, table->count, 64 - bits};
    if (!larger.items)
        return;
    for (size_t i = 0; table->items && i < size_of(*table); i++)
        if (table->items[i].state)
            *place_for(larger, table->items[i].state, table->items[i].word) = table->items[i];
    free(table->items);
    *table = larger;
}

/* With no room, the word is left to the decoder. */
static void learn(MoveTable *table, Move move) {
    if (table->count >= size_of(*table) / SPARSENESS)
        grow(table);
    Move *place = table->count < size_of(*table) / 2 ? place_for(*table, move.state, move.word) : NULL;
    if (place && !place->state) {
        *place = move;
        table->count++;
    }
}

/* The sums have a loop of their own, since their addresses come late, and on some processors such a store holds up
 * every later load. Gives the first record not taken. */
static const Record *take_known_records(Shortcuts *shortcuts, const Record *record, const Record *end) {
    const MoveTable moves = shortcuts->moves;
    Runner *runners = shortcuts->runners.items;
    size_t runner_count = moves.items ? shortcuts->runners.count : 0;
    struct Step {
        Move *move;
        int64_t cycles;
    } steps[RECORDS_PER_STEP], *next = steps;
    for (; record < end && record->place < runner_count && !(record->flags & RECORD_FROM_TRAP); record++) {
        Runner *runner = &runners[record->place];
        int64_t time = record->time;
        if (UNLIKELY(time < runner->last_time || time >= runner->until))
            break;
        if (UNLIKELY(runner->awaited_words)) {
            runner->awaited_words--;
            runner->last_time = time;
            continue;
        }
        Move *move = place_for(moves, runner->state, record->value);
        if (UNLIKELY(move->state != runner->state))
            break;
        runner->last_time = runner->marker_time = time;
        runner->awaited_words = move->payload_words;
        runner->header = (uint32_t)record->value;
        runner->state = move->next_state;
        int64_t cycles = (time - runner->since) & move->scope_mask;
        runner->since += cycles;
        *next++ = (struct Step){move, cycles};
    }
    for (const struct Step *step = steps; step < next; step++) {
        step->move->cycles += step->cycles;
        step->move->hits += step->cycles > 0;
        step->move->count++;
    }
    return record;
}

static Position *running_position(const Shortcuts *shortcuts, uint32_t slot) {
    const Positions *positions = shortcuts->positions;
    return slot < positions->count && positions->items[slot].is_running ? &positions->items[slot] : NULL;
}

/* Brings the decoder and the position up to where the runner is, and stops the runner. */
static bool hand_back(Shortcuts *shortcuts, Place place, sqtt_error *err) {
    MarkerReader *reader = shortcuts->reader;
    Runner *runner = &shortcuts->runners.items[place];
    if (!runner->until)
        return true;
    runner->until = 0;
    Seat *seat = &reader->seats.items[place];
    Lane *lane = &reader->lanes.items[seat->slot];
    Position *position = running_position(shortcuts, seat->slot);
    lane->depth = depth_in(runner->state);
    lane->last_time = runner->marker_time;
    if (position) {
        position->node = node_in(runner->state);
        position->since = runner->since;
    }
    if (runner->awaited_words) {
        if (!markers_take_record(reader, &(Record){runner->marker_time, runner->header, place, 0}, err))
            return false;
        lane->awaited_words = runner->awaited_words;
    }
    seat->last_time = runner->last_time;
    return true;
}

/* Waves that are unwanted, that are not yet running and that are running have different moves. 0 if there is no tag. */
static uint32_t tag_of(Shortcuts *shortcuts, const Lane *lane, bool is_running) {
    uint64_t key = (uintptr_t)lane->wave->kernel + (lane->wanted_actions != 0) + is_running;
    uint64_t tag = intmap_get(&shortcuts->tags, key);
    if (!tag && shortcuts->tags.count + 1 < TAG_LIMIT && intmap_put(&shortcuts->tags, key, shortcuts->tags.count + 1))
        tag = shortcuts->tags.count;
    return (uint32_t)tag;
}

/* Starts the runner of a place whose record the decoder has just taken, if it can. */
static void take_over(Shortcuts *shortcuts, Place place) {
    const Seat *seat = &shortcuts->reader->seats.items[place];
    const Lane *lane = &shortcuts->reader->lanes.items[seat->slot];
    const Position *position = running_position(shortcuts, seat->slot);
    uint32_t tag = lane->meaning_count ? tag_of(shortcuts, lane, position) : 0;
    uint64_t node = position ? position->node : ROOT_NODE;
    if (tag && lane->depth + 1 < MAX_SCOPE_DEPTH)
        shortcuts->runners.items[place] = (Runner){.last_time = seat->last_time,
                                                   .until = seat->until,
                                                   .since = position ? position->since : 0,
                                                   .marker_time = lane->last_time,
                                                   .state = node << 32 | tag << DEPTH_BITS | lane->depth};
}

/* Learns what the decoder just did with a word, if it will do the same every time. */
static void watch(Shortcuts *shortcuts, const Runner *before, const Record *record) {
    const Runner *after = &shortcuts->runners.items[record->place];
    uint32_t slot = shortcuts->reader->seats.items[record->place].slot;
    const Kernel *kernel = shortcuts->reader->lanes.items[slot].wave->kernel;
    if (before->awaited_words || record->time >= before->until || record->value >= kernel->meaning_count)
        return;
    const Meaning *meaning = &kernel->meanings[record->value];
    const FuncmapEntry *entry = meaning->entry;
    const Position *position = running_position(shortcuts, slot);
    Move move = {.state = before->state, .word = record->value, .next_state = before->state};
    if (entry && entry->kind == MARKER_POINT && entry->payload_words && !entry->disputed) {
        move.payload_words = entry->payload_words;
    } else if (!meaning->is_plain || (meaning->action & ACTION_EXIT && !depth_in(before->state)) || !after->until ||
               tag_in(after->state) != tag_in(before->state)) {
        return;
    } else {
        move.next_state = after->state;
        move.scope_mask = position && meaning->action != ACTION_POINT ? -1 : 0;
        move.enters = position && meaning->action & ACTION_ENTER;
        move.is_idle = position && node_in(before->state) == position->idle_node;
    }
    learn(&shortcuts->moves, move);
}

static bool fold_markers(Shortcuts *shortcuts, sqtt_error *err) {
    MarkerReader *reader = shortcuts->reader;
    size_t count = reader->markers.count;
    reader->markers.count = 0;
    return shortcuts->fold(shortcuts->data, reader->markers.items, count) || fail_memory(err);
}

static bool take_any_record(Shortcuts *shortcuts, const Record *record, sqtt_error *err) {
    if (record->flags & RECORD_FROM_TRAP)
        return markers_take_record(shortcuts->reader, record, err);
    while (shortcuts->runners.count <= record->place)
        if (!vec_push(&shortcuts->runners, (Runner){0}))
            return fail_memory(err);
    Runner before = shortcuts->runners.items[record->place];
    if (!hand_back(shortcuts, record->place, err) || !markers_take_record(shortcuts->reader, record, err) ||
        !fold_markers(shortcuts, err))
        return false;
    take_over(shortcuts, record->place);
    watch(shortcuts, &before, record);
    return true;
}

bool shortcuts_fold(Shortcuts *shortcuts, MarkerReader *reader, sqtt_error *err) {
    shortcuts->reader = reader;
    shortcuts->runners.count = 0;
    RecordRun run;
    Step step;
    while ((step = markers_next_records(reader, &run, err)) == STEP_MORE) {
        const Record *record = run.records, *end = record + run.count;
        while ((record = take_known_records(shortcuts, record, end)) < end)
            if (!take_any_record(shortcuts, record++, err))
                return false;
    }
    for (Place place = 0; step == STEP_END && place < shortcuts->runners.count; place++)
        if (!hand_back(shortcuts, place, err))
            return false;
    return step == STEP_END && markers_end_waves(reader, err) && fold_markers(shortcuts, err);
}

void shortcuts_finish(Shortcuts *shortcuts) {
    for (size_t i = 0; i < size_of(shortcuts->moves); i++) {
        const Move *move = &shortcuts->moves.items[i];
        if (move->scope_mask && !move->is_idle)
            node_add(&shortcuts->profile->nodes.items[node_in(move->state)], move->cycles, MISSING, move->hits);
        if (move->enters)
            node_add(&shortcuts->profile->nodes.items[node_in(move->next_state)], 0, move->count, MISSING);
    }
    free(shortcuts->moves.items);
    shortcuts->moves = (MoveTable){0};
    vec_free(&shortcuts->runners);
    intmap_free(&shortcuts->tags);
}
