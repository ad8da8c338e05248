/* The time between two scope markers of a wave goes to the stack that stood between them. */
#include "analysis/stack_moves.h"
#include "query/stacks.h"
#include "query/transitions.h"

typedef struct {
    Profile *profile;
    bool whole_wave;
    Positions positions;
    const Domain *domain; /* for which the caches below hold */
    Transitions transitions;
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
        (Position){true, base, folding->whole_wave && base != ROOT_NODE ? NO_NODE : base, wave->start};
    return true;
}

static void spend_until(const Folding *folding, Position *position, int64_t time) {
    bool counts = position->node != position->idle_node && position->since != MISSING && time > position->since;
    node_add(&folding->profile->nodes.items[position->node], counts ? time - position->since : 0, MISSING, counts);
    position->since = time;
}

static bool fold_marker(Folding *folding, const Marker *marker) {
    bool is_first = marker->slot >= folding->positions.count || !folding->positions.items[marker->slot].is_running;
    if (is_first && !begin_wave(folding, marker))
        return false;
    Position *position = &folding->positions.items[marker->slot];
    StackMove move = stack_move_of(marker, position->since, folding->whole_wave);
    spend_until(folding, position, move.time);
    position->is_running = !move.leaves_all;
    Profile *profile = folding->profile;
    if (move.leaves_one)
        position->node = profile->nodes.items[position->node].parent;
    if (move.enters) {
        if ((position->node = profile_child(profile, position->node, move.enters->name)) == NO_NODE)
            return false;
        node_add(&profile->nodes.items[position->node], 0, 1, 0);
    }
    return true;
}

static bool fold(void *folding, const Marker *markers, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (markers[i].action != ACTION_POINT && !fold_marker(folding, &markers[i]))
            return false;
    return true;
}

static bool fold_engine(Folding *folding, const Cursor *cursor, bool assumes_order, sqtt_error *err) {
    MarkerReader reader;
    folding->saw_records = true;
    if (folding->domain != cursor->trace->domain) {
        folding->domain = cursor->trace->domain;
        folding->last_kernel = NULL;
        transitions_finish(&folding->transitions);
    }
    unsigned how = SCOPE_MARKERS | clock_flag(cursor->capture) | (assumes_order ? ASSUME_TIME_ORDER : 0);
    bool ok = markers_open(&reader, cursor->trace, cursor->engine, &cursor->filter->base, how, err) &&
              transitions_fold(&folding->transitions, &reader, err);
    folding->met_disorder = reader.met_disorder;
    markers_close(&reader);
    return ok;
}

static bool fold_capture(Folding *folding, Capture *capture, const Filter *filter, bool assumes_order,
                         sqtt_error *err) {
    Cursor cursor = {.capture = capture, .filter = filter};
    Step step = STEP_MORE;
    while (step == STEP_MORE && (step = cursor_next_domain(&cursor, err)) == STEP_MORE) {
        for (size_t i = 0; step == STEP_MORE && i < cursor.trace->engines.count; i++) {
            cursor.engine = &cursor.trace->engines.items[i];
            if (!filter_allows_place(filter, "se", integer_cell(cursor.engine->se)))
                continue;
            if (cursor.engine->has_records && !fold_engine(folding, &cursor, assumes_order, err))
                step = STEP_FAILED;
            folding->profile->partial |= cursor.engine->lacks_records;
        }
    }
    cursor_close(&cursor);
    transitions_finish(&folding->transitions);
    return step == STEP_END;
}

static bool explain_emptiness(const Folding *folding, sqtt_error *err) {
    const char *note = folding->saw_records ? "no selected wave spent time in a marker scope"
                                            : "there are no markers: " HOW_TO_GET_MARKERS;
    return profile_has_weight(folding->profile) ||
           profile_add_note(folding->profile, intern_string(folding->profile->context, note), err);
}

Profile *marker_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    Filter filter = capture_filter(capture, options->query.where);
    for (bool assumes_order = true;; assumes_order = false) {
        Folding folding = {.profile = profile_new(capture->context, err), .whole_wave = options->query.whole_wave};
        folding.transitions =
            (Transitions){.profile = folding.profile, .positions = &folding.positions, .fold = fold, .data = &folding};
        bool ok = folding.profile && fold_capture(&folding, capture, &filter, assumes_order, err) &&
                  explain_emptiness(&folding, err);
        vec_free(&folding.positions);
        Profile *profile = profile_if(folding.profile, ok);
        if (ok || !assumes_order || !folding.met_disorder)
            return profile;
    }
}
