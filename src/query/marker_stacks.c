/* The time between two scope markers of a wave goes to the stack that stood between them. */
#include "decode/markers.h"
#include "query/stacks.h"

/* A node knows its parent, so it is the whole stack. */
typedef struct {
    bool is_running;
    uint32_t base, node;
    int64_t since;
} Position;

/* Where a marker took a stack before. Looking this up needs no branch on the marker's action, which is random. */
typedef struct {
    uintptr_t marker; /* its entry and its action */
    uint32_t from, to;
} Move;

enum { MOVE_BITS = 14 };

typedef struct {
    Profile *profile;
    bool whole_wave;
    VEC(Position) positions; /* by slot */
    const Domain *domain;    /* for which the caches below hold */
    Move *moves;
    const Kernel *last_kernel;
    uint32_t last_base;
    bool saw_records, met_disorder;
} Folding;

static bool begin_wave(Folding *folding, const Marker *marker) {
    while (folding->positions.count <= marker->slot)
        if (!vec_push(&folding->positions, (Position){0}))
            return false;
    const Wave *wave = marker->wave;
    if (wave->kernel != folding->last_kernel) {
        const Text *name = wave->kernel_name;
        if (!name && folding->whole_wave && wave->start != MISSING &&
            !(name = intern_string(folding->profile->context, "[unknown kernel]")))
            return false;
        folding->last_kernel = wave->kernel;
        folding->last_base = kernel_node(folding->profile, wave->kernel->code_object, name);
    }
    uint32_t base = folding->last_base;
    if (base == NO_NODE)
        return false;
    if (wave->kernel_name)
        node_add(&folding->profile->nodes.items[base], 0, 1, MISSING);
    folding->positions.items[marker->slot] =
        (Position){.is_running = true, .base = base, .node = base, .since = wave->start};
    return true;
}

static inline void spend_until(const Folding *folding, Position *position, int64_t time) {
    bool counts = (position->node != position->base) | (folding->whole_wave & (position->base != ROOT_NODE));
    int64_t cycles = (counts & (position->since != MISSING) & (time > position->since)) ? time - position->since : 0;
    Node *node = &folding->profile->nodes.items[position->node];
    node->self += cycles;
    node->hits = max_i64(node->hits, 0) + (cycles > 0);
    position->since = time;
}

static inline uint32_t node_after(Folding *folding, uint32_t from, const Marker *marker) {
    uintptr_t key = (uintptr_t)marker->entry | marker->action;
    Move *move = &folding->moves[(key + ((uint64_t)from << 24)) * UINT64_C(0x9E3779B97F4A7C15) >> (64 - MOVE_BITS)];
    if (LIKELY(move->marker == key && move->from == from))
        return move->to;
    uint32_t to = marker->action & ACTION_EXIT ? folding->profile->nodes.items[from].parent : from;
    if (marker->action & ACTION_ENTER && (to = profile_child(folding->profile, to, marker->entry->name)) != NO_NODE)
        node_add(&folding->profile->nodes.items[to], 0, 0, 0);
    *move = (Move){key, from, to};
    return to;
}

static bool fold(Folding *folding, const Marker *markers, size_t count) {
    for (const Marker *marker = markers, *end = markers + count; marker < end; marker++) {
        if (marker->action == ACTION_POINT)
            continue;
        if (UNLIKELY(marker->slot >= folding->positions.count || !folding->positions.items[marker->slot].is_running) &&
            !begin_wave(folding, marker))
            return false;
        Position *position = &folding->positions.items[marker->slot];
        if (UNLIKELY(marker->action == ACTION_WAVE_END)) {
            if (folding->whole_wave)
                spend_until(folding, position, marker->wave->stop);
            position->is_running = false;
            continue;
        }
        spend_until(folding, position, marker->time);
        if ((position->node = node_after(folding, position->node, marker)) == NO_NODE)
            return false;
        folding->profile->nodes.items[position->node].calls += marker->action >> 1;
    }
    return true;
}

static bool fold_engine(Folding *folding, const Tour *tour, bool hasty, sqtt_error *err) {
    MarkerReader reader;
    folding->saw_records = true;
    if (folding->domain != tour->trace->domain) {
        folding->domain = tour->trace->domain;
        folding->last_kernel = NULL;
        free(folding->moves);
        if (!(folding->moves = new_array(Move, 1 << MOVE_BITS)))
            return fail_memory(err);
    }
    Step step =
        markers_open(&reader, tour->trace, tour->engine, tour->selection, SCOPE_MARKERS | (hasty ? HASTY : 0), err)
            ? STEP_MORE
            : STEP_FAILED;
    while (step == STEP_MORE && (step = markers_next(&reader, err)) == STEP_MORE)
        if (reader.markers.count && !fold(folding, reader.markers.items, reader.markers.count))
            step = step_out_of_memory(err);
    folding->met_disorder = reader.met_disorder;
    markers_close(&reader);
    return step == STEP_END;
}

static bool fold_capture(Folding *folding, Capture *capture, const Selection *selection, bool hasty, sqtt_error *err) {
    Tour tour = {.capture = capture, .selection = selection};
    Step step = STEP_MORE;
    while (step == STEP_MORE && (step = tour_next_domain(&tour, err)) == STEP_MORE) {
        for (size_t i = 0; step == STEP_MORE && i < tour.trace->engines.count; i++) {
            tour.engine = &tour.trace->engines.items[i];
            if (!selection_takes_engine(selection, tour.trace, tour.engine))
                continue;
            if (tour.engine->record_files.count && !fold_engine(folding, &tour, hasty, err))
                step = STEP_FAILED;
            folding->profile->partial |= tour.engine->lacks_records;
        }
    }
    tour_end(&tour);
    return step == STEP_END;
}

static bool explain_emptiness(const Folding *folding, sqtt_error *err) {
    const char *note = folding->saw_records ? "no selected wave spent time in a marker scope"
                                            : "there are no markers: " HOW_TO_GET_MARKERS;
    return profile_has_weight(folding->profile) ||
           profile_add_note(folding->profile, intern_string(folding->profile->context, note), err);
}

Profile *marker_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    Selection selection = selection_of(&options->query);
    for (bool hasty = true;; hasty = false) {
        Folding folding = {.profile = profile_new(capture->context, err), .whole_wave = options->query.whole_wave};
        bool ok = folding.profile && fold_capture(&folding, capture, &selection, hasty, err) &&
                  explain_emptiness(&folding, err);
        vec_free(&folding.positions);
        free(folding.moves);
        Profile *profile = profile_if(folding.profile, ok);
        if (ok || !hasty || !folding.met_disorder)
            return profile;
    }
}
