#include "decode/shortcuts.h"

/* A move is keyed by a state, a tag for the kernel and the word. The state is the node or, for a wave that is not
 * running, the depth. A move's value has the next state in the same place, then the depth or the payload's length. */
enum { WORD_BITS = 18, TAG_LIMIT = 1 << (32 - WORD_BITS), STATE_SHIFT = 32, DEPTH_SHIFT = 8, DEPTH_MASK = 0xFFFFFF };
enum { IS_SCOPE = 1, ENTERS = 2, COUNTS = 4, HAS_PAYLOAD = 8, IS_KNOWN = 16 };
#define STATE_MASK (~(uint64_t)UINT32_MAX)

/* With this few collisions, the first probe nearly always hits. */
enum { EXPECTED_MOVES = 4096, MOST_MOVES = 1 << 20 };

/* What is known of one place, ahead of its Seat, Lane and Position. A zeroed one takes no record. */
struct Runner {
    int64_t last_time, until;
    int64_t since, marker_time;
    uint64_t move; /* the last one, which holds the state */
    uint32_t tag, awaited_words;
    uint32_t header; /* of the payload */
};

typedef struct {
    uint64_t move;
    int64_t cycles;
    uint32_t left;
} Advance;

/* The stores to the nodes have a loop of their own, since their addresses come late, and on some processors that holds
 * up every later load. Gives the first record not taken. */
static const Record *take_known_records(Shortcuts *shortcuts, const Record *record, const Record *end) {
    const IntMap moves = shortcuts->moves;
    Runner *runners = shortcuts->runners.items;
    size_t runner_count = shortcuts->runners.count;
    Advance steps[RECORDS_PER_STEP], *next = steps;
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
        uint64_t state = runner->move & STATE_MASK, move = intmap_get(&moves, state | runner->tag | record->value);
        if (UNLIKELY(!move || record->value >> WORD_BITS))
            break;
        runner->last_time = runner->marker_time = time;
        if (UNLIKELY(move & HAS_PAYLOAD)) {
            runner->awaited_words = move >> DEPTH_SHIFT & DEPTH_MASK;
            runner->header = (uint32_t)record->value;
            continue;
        }
        int64_t cycles = (time - runner->since) & -(int64_t)(move & IS_SCOPE);
        runner->since += cycles;
        runner->move = move;
        *next++ = (Advance){move, cycles, (uint32_t)(state >> STATE_SHIFT)};
    }
    Node *nodes = shortcuts->profile->nodes.items;
    for (const Advance *step = steps; step < next; step++) {
        uint64_t counts = -(step->move / COUNTS & 1), enters = step->move / ENTERS & 1;
        Node *left = &nodes[step->left & counts];
        left->self += step->cycles & (int64_t)counts;
        left->hits += (step->cycles & (int64_t)counts) > 0;
        nodes[step->move >> STATE_SHIFT & -enters].calls += (int64_t)enters;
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
    lane->depth = runner->move >> DEPTH_SHIFT & DEPTH_MASK;
    lane->last_time = runner->marker_time;
    if (position) {
        position->node = (uint32_t)(runner->move >> STATE_SHIFT);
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
    return (uint32_t)tag << WORD_BITS;
}

/* Starts the runner of a place whose record the decoder has just taken, if it can. */
static void take_over(Shortcuts *shortcuts, Place place) {
    const Seat *seat = &shortcuts->reader->seats.items[place];
    const Lane *lane = &shortcuts->reader->lanes.items[seat->slot];
    const Position *position = running_position(shortcuts, seat->slot);
    uint32_t tag = lane->meaning_count ? tag_of(shortcuts, lane, position) : 0;
    uint64_t state = position ? position->node : lane->depth;
    if (tag && lane->depth + 1 < MAX_SCOPE_DEPTH)
        shortcuts->runners.items[place] = (Runner){.last_time = seat->last_time,
                                                   .until = seat->until,
                                                   .since = position ? position->since : 0,
                                                   .marker_time = lane->last_time,
                                                   .move = state << STATE_SHIFT | lane->depth << DEPTH_SHIFT,
                                                   .tag = tag};
}

/* What the decoder just did with a word, if it will do the same every time; otherwise 0. */
static uint64_t move_seen(const Shortcuts *shortcuts, const Runner *before, const Record *record) {
    const Runner *after = &shortcuts->runners.items[record->place];
    uint32_t slot = shortcuts->reader->seats.items[record->place].slot;
    const Kernel *kernel = shortcuts->reader->lanes.items[slot].wave->kernel;
    if (before->awaited_words || record->time >= before->until || record->value >= kernel->meaning_count)
        return 0;
    const Meaning *meaning = &kernel->meanings[record->value];
    const FuncmapEntry *entry = meaning->entry;
    if (entry && entry->kind == MARKER_POINT && entry->payload_words && !entry->disputed)
        return (uint64_t)entry->payload_words << DEPTH_SHIFT | HAS_PAYLOAD;
    bool is_unmatched = meaning->action & ACTION_EXIT && !(before->move >> DEPTH_SHIFT & DEPTH_MASK);
    if (!meaning->is_plain || is_unmatched || !after->until || after->tag != before->tag)
        return 0;
    const Position *position = running_position(shortcuts, slot);
    if (!position || meaning->action == ACTION_POINT)
        return after->move | IS_KNOWN;
    return after->move | IS_SCOPE | (meaning->action & ACTION_ENTER ? ENTERS : 0) |
           (before->move >> STATE_SHIFT != position->idle_node ? COUNTS : 0);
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
    uint64_t move = shortcuts->moves.count < MOST_MOVES ? move_seen(shortcuts, &before, record) : 0;
    if (move)
        (void)intmap_put(&shortcuts->moves, (before.move & STATE_MASK) | before.tag | record->value, move);
    return true;
}

bool shortcuts_fold(Shortcuts *shortcuts, MarkerReader *reader, sqtt_error *err) {
    shortcuts->reader = reader;
    shortcuts->runners.count = 0;
    RecordRun run;
    Step step;
    for (size_t seen = 0; (step = markers_next_records(reader, &run, err)) == STEP_MORE; seen += run.count) {
        if (seen > EXPECTED_MOVES)
            (void)intmap_reserve(&shortcuts->moves, EXPECTED_MOVES);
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

void shortcuts_free(Shortcuts *shortcuts) {
    vec_free(&shortcuts->runners);
    intmap_free(&shortcuts->moves);
    intmap_free(&shortcuts->tags);
}
