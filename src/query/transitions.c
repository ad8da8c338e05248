#include "query/transitions.h"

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
struct Transition {
    uint64_t state, word, next_state;
    int64_t scope_mask; /* all ones unless it is a point */
    int64_t cycles, hits, count;
    uint32_t payload_words;
    bool enters, is_idle;
};

/* While the table is small it is kept sparse, so that the first probe nearly always hits. */
enum { FIRST_TABLE_BITS = 6, MOST_TABLE_BITS = 18, SPARSENESS = 6 };

/* What is known of one place, ahead of its Occupant, WaveState and Position. A zeroed one takes no record. */
struct PlaceState {
    int64_t last_time, until;
    int64_t since, marker_time;
    uint64_t state;
    uint32_t awaited_words, header; /* of a payload */
};

/* The transition, or the empty place for it. */
static inline Transition *place_for(TransitionTable table, uint64_t state, uint64_t word) {
    size_t at = (state + (word << 20)) * UINT64_C(0x9E3779B97F4A7C15) >> table.shift;
    while (UNLIKELY(table.items[at].state != state || table.items[at].word != word) && table.items[at].state)
        at = (at + 1) & UINT64_MAX >> table.shift;
    return &table.items[at];
}

static size_t size_of(TransitionTable table) {
    return table.items ? (UINT64_MAX >> table.shift) + 1 : 0;
}

static void grow(TransitionTable *table) {
    int bits = table->items ? 64 - table->shift + 2 : FIRST_TABLE_BITS;
    TransitionTable larger = {bits <= MOST_TABLE_BITS ? new_array(Transition, (size_t)1 << bits) : NULL, table->count,
                              64 - bits};
    if (!larger.items)
        return;
    for (size_t i = 0; table->items && i < size_of(*table); i++)
        if (table->items[i].state)
            *place_for(larger, table->items[i].state, table->items[i].word) = table->items[i];
    free(table->items);
    *table = larger;
}

/* With no room, the word is left to the decoder. */
static void learn(TransitionTable *table, Transition transition) {
    if (table->count >= size_of(*table) / SPARSENESS)
        grow(table);
    Transition *place =
        table->count < size_of(*table) / 2 ? place_for(*table, transition.state, transition.word) : NULL;
    if (place && !place->state) {
        *place = transition;
        table->count++;
    }
}

/* The sums have a loop of their own, since their addresses come late, and on some processors such a store holds up
 * every later load. Gives the first record not taken. */
static const Record *take_known_records(Transitions *transitions, const Record *record, const Record *end) {
    const TransitionTable known = transitions->known;
    PlaceState *places = transitions->places.items;
    size_t place_count = known.items ? transitions->places.count : 0;
    struct Step {
        Transition *transition;
        int64_t cycles;
    } steps[RECORDS_PER_STEP], *next = steps;
    for (; record < end && record->place < place_count && !(record->flags & RECORD_FROM_TRAP); record++) {
        PlaceState *own = &places[record->place];
        int64_t time = record->time;
        if (UNLIKELY(time < own->last_time || time >= own->until))
            break;
        if (UNLIKELY(own->awaited_words)) {
            own->awaited_words--;
            own->last_time = time;
            continue;
        }
        Transition *transition = place_for(known, own->state, record->value);
        if (UNLIKELY(transition->state != own->state))
            break;
        own->last_time = own->marker_time = time;
        own->awaited_words = transition->payload_words;
        own->header = (uint32_t)record->value;
        own->state = transition->next_state;
        int64_t cycles = (time - own->since) & transition->scope_mask;
        own->since += cycles;
        *next++ = (struct Step){transition, cycles};
    }
    for (const struct Step *step = steps; step < next; step++) {
        step->transition->cycles += step->cycles;
        step->transition->hits += step->cycles > 0;
        step->transition->count++;
    }
    return record;
}

static Position *running_position(const Transitions *transitions, uint32_t slot) {
    const Positions *positions = transitions->positions;
    return slot < positions->count && positions->items[slot].is_running ? &positions->items[slot] : NULL;
}

/* Brings the decoder and the position up to where the place's state is, and stops following the place. */
static bool hand_back(Transitions *transitions, Place place, sqtt_error *err) {
    MarkerReader *reader = transitions->reader;
    PlaceState *own = &transitions->places.items[place];
    if (!own->until)
        return true;
    own->until = 0;
    Occupant *occupant = &reader->occupants.items[place];
    WaveState *decoded = &reader->states.items[occupant->slot];
    Position *position = running_position(transitions, occupant->slot);
    decoded->depth = depth_in(own->state);
    decoded->last_time = own->marker_time;
    if (position) {
        position->node = node_in(own->state);
        position->since = own->since;
    }
    if (own->awaited_words) {
        if (!markers_take_record(reader, &(Record){own->marker_time, own->header, place, 0}, err))
            return false;
        decoded->awaited_words = own->awaited_words;
    }
    occupant->last_time = own->last_time;
    return true;
}

/* Waves that are unwanted, that are not yet running and that are running have different transitions. 0 if there is no
 * tag. */
static uint32_t tag_of(Transitions *transitions, const WaveState *decoded, bool is_running) {
    uint64_t key = (uintptr_t)decoded->wave->kernel + (decoded->wanted_actions != 0) + is_running;
    uint64_t tag = intmap_get(&transitions->tags, key);
    if (!tag && transitions->tags.count + 1 < TAG_LIMIT &&
        intmap_put(&transitions->tags, key, transitions->tags.count + 1))
        tag = transitions->tags.count;
    return (uint32_t)tag;
}

/* Starts to follow a place whose record the decoder has just taken, if it can. */
static void take_over(Transitions *transitions, Place place) {
    const Occupant *occupant = &transitions->reader->occupants.items[place];
    const WaveState *decoded = &transitions->reader->states.items[occupant->slot];
    const Position *position = running_position(transitions, occupant->slot);
    uint32_t tag = decoded->meaning_count ? tag_of(transitions, decoded, position) : 0;
    uint64_t node = position ? position->node : ROOT_NODE;
    if (tag && decoded->depth + 1 < MAX_SCOPE_DEPTH)
        transitions->places.items[place] = (PlaceState){.last_time = occupant->last_time,
                                                        .until = occupant->until,
                                                        .since = position ? position->since : 0,
                                                        .marker_time = decoded->last_time,
                                                        .state = node << 32 | tag << DEPTH_BITS | decoded->depth};
}

/* Learns what the decoder just did with a word, if it will do the same every time. */
static void watch(Transitions *transitions, const PlaceState *before, const Record *record) {
    const PlaceState *after = &transitions->places.items[record->place];
    uint32_t slot = transitions->reader->occupants.items[record->place].slot;
    const Wave *wave = transitions->reader->states.items[slot].wave;
    if (before->awaited_words || record->time >= before->until || record->value >= wave->kernel->meaning_count)
        return;
    const Meaning *meaning = &wave->kernel->meanings[record->value];
    const FuncmapEntry *entry = meaning->entry;
    const Position *position = running_position(transitions, slot);
    Transition transition = {.state = before->state, .word = record->value, .next_state = before->state};
    if (entry && entry->kind == MARKER_POINT && meaning->action == ACTION_POINT && entry->payload_words &&
        !entry->disputed) {
        transition.payload_words = entry->payload_words;
    } else if (!meaning->is_plain || (meaning->action & ACTION_EXIT && !depth_in(before->state)) || !after->until ||
               tag_in(after->state) != tag_in(before->state)) {
        return;
    } else {
        transition.next_state = after->state;
        transition.scope_mask = position && meaning->action != ACTION_POINT ? -1 : 0;
        transition.enters = position && meaning->action & ACTION_ENTER;
        transition.is_idle = position && node_in(before->state) == position->idle_node;
    }
    learn(&transitions->known, transition);
}

static bool fold_markers(Transitions *transitions, sqtt_error *err) {
    MarkerReader *reader = transitions->reader;
    size_t count = reader->markers.count;
    reader->markers.count = 0;
    return transitions->fold(transitions->data, reader->markers.items, count) || fail_memory(err);
}

static bool take_any_record(Transitions *transitions, const Record *record, sqtt_error *err) {
    if (record->flags & RECORD_FROM_TRAP)
        return markers_take_record(transitions->reader, record, err);
    while (transitions->places.count <= record->place)
        if (!vec_push(&transitions->places, (PlaceState){0}))
            return fail_memory(err);
    PlaceState before = transitions->places.items[record->place];
    if (!hand_back(transitions, record->place, err) || !markers_take_record(transitions->reader, record, err) ||
        !fold_markers(transitions, err))
        return false;
    take_over(transitions, record->place);
    watch(transitions, &before, record);
    return true;
}

bool transitions_fold(Transitions *transitions, MarkerReader *reader, sqtt_error *err) {
    transitions->reader = reader;
    transitions->places.count = 0;
    RecordRun run;
    Step step;
    while ((step = markers_next_records(reader, &run, err)) == STEP_MORE) {
        const Record *record = run.records, *end = record + run.count;
        while ((record = take_known_records(transitions, record, end)) < end)
            if (!take_any_record(transitions, record++, err))
                return false;
    }
    for (Place place = 0; step == STEP_END && place < transitions->places.count; place++)
        if (!hand_back(transitions, place, err))
            return false;
    return step == STEP_END && markers_end_waves(reader, err) && fold_markers(transitions, err);
}

void transitions_finish(Transitions *transitions) {
    for (size_t i = 0; i < size_of(transitions->known); i++) {
        const Transition *transition = &transitions->known.items[i];
        if (transition->scope_mask && !transition->is_idle)
            node_add(&transitions->profile->nodes.items[node_in(transition->state)], transition->cycles, MISSING,
                     transition->hits);
        if (transition->enters)
            node_add(&transitions->profile->nodes.items[node_in(transition->next_state)], 0, transition->count,
                     MISSING);
    }
    free(transitions->known.items);
    transitions->known = (TransitionTable){0};
    vec_free(&transitions->places);
    intmap_free(&transitions->tags);
}
