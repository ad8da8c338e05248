#include "analysis/markers.h"

#include "analysis/packed_clock.h"

static void note(MarkerReader *reader, Diagnostic kind, int64_t count, const WaveState *state, int64_t time,
                 const Text *name) {
    const Wave *wave = state->wave;
    if (state->counts_faults)
        tally_add_many(&reader->tally, kind, count, "%s: %s%sSE%d/CU%d/SIMD%d/W%d#%d at cycle %lld",
                       reader->stream.trace->domain->path->bytes, name ? name->bytes : "", name ? " in " : "", wave->se,
                       wave->cu, wave->simd, wave->slot, wave->instance, (long long)time);
}

/* There is always room: see markers_next_records. */
static inline void emit(MarkerReader *reader, const WaveState *state, Marker marker) {
    reader->markers.items[reader->markers.count] = marker;
    reader->markers.count += state->wanted_actions && (marker.payload || state->wanted_actions >> marker.action & 1);
}

/* Drops the parts of a marker that the wave's stack cannot take. False if nothing is left. */
static bool repair(MarkerReader *reader, WaveState *state, Marker *marker) {
    bool exits = marker->action & ACTION_EXIT, enters = marker->action & ACTION_ENTER;
    if (exits && !state->depth)
        note(reader, DIAGNOSTIC_UNMATCHED_EXIT, 1, state, marker->time, NULL);
    exits &= state->depth > 0;
    state->depth -= exits;
    bool is_too_deep = state->depth >= MAX_SCOPE_DEPTH;
    if (enters && is_too_deep)
        note(reader, DIAGNOSTIC_SCOPE_TOO_DEEP, 1, state, marker->time, NULL);
    state->depth += enters;
    if (marker->action == ACTION_POINT)
        return true;
    marker->action = (exits ? ACTION_EXIT : 0) | (enters ? ACTION_ENTER : 0);
    return !is_too_deep && (exits || enters);
}

static inline void apply(MarkerReader *reader, WaveState *state, Marker marker) {
    uint32_t exits = marker.action & ACTION_EXIT, enters = marker.action >> 1;
    if (LIKELY(state->depth - exits < MAX_SCOPE_DEPTH))
        state->depth += enters - exits;
    else if (!repair(reader, state, &marker))
        return;
    emit(reader, state, marker);
}

static bool met_a_loss(const MarkerReader *reader, const Wave *wave) {
    return engine_next_loss(reader->stream.engine, wave->start) <= (wave->is_retired ? wave->stop : MAX_CYCLE);
}

static void end_wave(MarkerReader *reader, uint32_t slot) {
    WaveState *state = &reader->states.items[slot];
    if (state->awaited_words) {
        note(reader, DIAGNOSTIC_PAYLOAD_CUT_SHORT, 1, state, state->waiting.time, state->waiting.entry->name);
        apply(reader, state, state->waiting);
    }
    if (state->depth)
        note(reader, DIAGNOSTIC_OPEN_SCOPE, state->depth, state, state->last_time, NULL);
    if (state->wave)
        emit(reader, state,
             (Marker){state->last_time, state->wave, NULL, NULL, slot, ACTION_WAVE_END,
                      met_a_loss(reader, state->wave)});
    *state = (WaveState){.payload = state->payload};
}

static bool begin_wave(MarkerReader *reader, const Occupant *occupant, int64_t time) {
    end_wave(reader, occupant->slot);
    Wave *wave = occupant->wave;
    Trace *trace = reader->stream.trace;
    const Selection *examined = trace->domain->decoding->examined;
    Step wanted = reader->selection->takes_wave(reader->selection, trace, wave),
         counted = examined->takes_wave(examined, trace, wave);
    WaveState *state = &reader->states.items[occupant->slot];
    state->wave = wave;
    state->map = &wave->kernel->funcmap;
    state->meanings = wave->kernel->meanings;
    state->wanted_actions = wanted == STEP_MORE ? reader->wanted_actions : 0;
    state->counts_faults = counted == STEP_MORE;
    if (!wave->is_launched && wave->id == NO_WAVE_ID)
        note(reader, DIAGNOSTIC_MARKER_WITHOUT_LAUNCH, 1, state, time, NULL);
    if (wave->kernel->is_ambiguous)
        note(reader, DIAGNOSTIC_AMBIGUOUS_CODE_OBJECT, 1, state, time, wave->kernel_name);
    return wanted != STEP_FAILED && counted != STEP_FAILED;
}

static const FuncmapEntry *unknown_entry(Trace *trace, uint32_t id) {
    FuncmapEntry *entry = intmap_get_pointer(&trace->unknown_markers, id);
    if (entry)
        return entry;
    const Text *name = intern_format(trace_context(trace), "event#%u", id);
    const Text *kind_name = intern_string(trace_context(trace), MARKER_KIND_NAMES[MARKER_UNKNOWN]);
    if (!name || !kind_name || !(entry = arena_alloc(&trace->arena, sizeof *entry)))
        return NULL;
    *entry = (FuncmapEntry){.id = id, .symbol = name, .name = name, .kind_name = kind_name};
    return intmap_put_pointer(&trace->unknown_markers, id, entry) ? entry : NULL;
}

static bool interpret(MarkerReader *reader, WaveState *state, Marker marker, uint32_t id) {
    if (!id && !(marker.action & ACTION_EXIT))
        return true;
    if (marker.action != ACTION_EXIT) {
        if (!marker.entry && !(marker.entry = unknown_entry(reader->stream.trace, id)))
            return false;
        if (marker.entry->kind == MARKER_UNKNOWN)
            note(reader, DIAGNOSTIC_UNKNOWN_MARKER, 1, state, marker.time, marker.entry->name);
    }
    const FuncmapEntry *entry = marker.entry;
    if (entry && entry->disputed)
        note(reader, DIAGNOSTIC_FUNCMAP_CONFLICT, 1, state, marker.time, entry->name);
    if (entry && entry->may_have_data)
        note(reader, DIAGNOSTIC_UNKNOWN_PAYLOAD, 1, state, marker.time, entry->name);
    if (!entry || !entry->payload_words) {
        apply(reader, state, marker);
        return true;
    }
    state->waiting = marker;
    state->awaited_words = entry->payload_words;
    state->payload.count = 0;
    return true;
}

static bool take_payload_word(MarkerReader *reader, WaveState *state, uint32_t word) {
    if (!vec_push(&state->payload, word))
        return false;
    if (--state->awaited_words)
        return true;
    state->waiting.payload = words_copy(&reader->payloads, state->payload.items, (uint32_t)state->payload.count);
    apply(reader, state, state->waiting);
    return state->waiting.payload != NULL;
}

static bool unpack(MarkerReader *reader, const WaveState *state, const Record *record, uint32_t *id, int64_t *time) {
    Engine *engine = reader->stream.engine;
    if (!(record->flags & RECORD_IS_IMMEDIATE) && is_packed_word(state->map, (uint32_t)record->value, id)) {
        if (reader->is_measuring_clocks)
            return packed_clock_measure(engine, state->map, record);
        if (!reader->has_raw_clock)
            *time = packed_clock_correct(engine, state->map, record);
    }
    /* The clock is coarse, so a corrected time could fall before the wave's last. */
    *time = max_i64(*time, state->last_time);
    return true;
}

static bool take_header(MarkerReader *reader, WaveState *state, uint32_t slot, const Record *record) {
    uint32_t word = (uint32_t)record->value, id = word >> MARKER_ID_SHIFT;
    int64_t time = record->time;
    if (state->map->clock_bits && !unpack(reader, state, record, &id, &time))
        return false;
    state->last_time = time;
    const FuncmapEntry *entry = id ? funcmap_find(state->map, id) : NULL;
    return interpret(reader, state, (Marker){time, state->wave, entry, NULL, slot, word & ACTION_SWITCH, false}, id);
}

/* The word may be a marker or a payload, and the stack around it is unknown. */
static bool drop_after_loss(MarkerReader *reader, const Occupant *occupant, const Record *record) {
    Trace *trace = reader->stream.trace;
    const Selection *examined = trace->domain->decoding->examined;
    Step counted = examined->takes_wave(examined, trace, occupant->wave);
    note(reader, DIAGNOSTIC_MARKER_AFTER_LOSS, 1,
         &(WaveState){.wave = occupant->wave, .counts_faults = counted == STEP_MORE}, record->time, NULL);
    end_wave(reader, occupant->slot);
    return counted != STEP_FAILED;
}

bool markers_take_record(MarkerReader *reader, const Record *record, sqtt_error *err) {
    Trace *trace = reader->stream.trace;
    if (record->flags & RECORD_FROM_TRAP) {
        tally_add(&reader->tally, DIAGNOSTIC_TRAP_RECORD, "%s: SE%d at cycle %lld", trace->domain->path->bytes,
                  reader->stream.engine->se, (long long)record->time);
        return true;
    }
    Occupant *occupant = occupant_of(&reader->occupants, trace, reader->stream.engine, record);
    if (!occupant)
        return fail_memory(err);
    if ((reader->met_disorder = record->time < occupant->last_time))
        return fail(err, SQTT_ERROR_FORMAT, "%s: the records changed while they were read", trace->domain->path->bytes);
    occupant->last_time = record->time;
    while (reader->states.count <= occupant->slot)
        if (!vec_push(&reader->states, (WaveState){0}))
            return fail_memory(err);
    if (occupant->follows_loss)
        return drop_after_loss(reader, occupant, record) || fail_memory(err);
    if (reader->states.items[occupant->slot].wave != occupant->wave && !begin_wave(reader, occupant, record->time))
        return fail_memory(err);
    WaveState *state = &reader->states.items[occupant->slot];
    bool ok = state->awaited_words ? take_payload_word(reader, state, (uint32_t)record->value)
                                   : take_header(reader, state, occupant->slot, record);
    state->meaning_count = state->awaited_words ? 0 : state->wave->kernel->meaning_count;
    return ok || fail_memory(err);
}

/* Does what markers_take_record would, for as long as the records are plain markers of waves that have begun. Exits and
 * enters alternate at random, so no branch here depends on which a word is. Gives the first record not taken. */
static const Record *take_plain_records(MarkerReader *reader, const Record *record, const Record *end) {
    const Occupants occupants = reader->occupants;
    WaveState *states = reader->states.items;
    Marker *next = reader->markers.items + reader->markers.count;
    for (; record < end && record->place < occupants.count && !(record->flags & RECORD_FROM_TRAP); record++) {
        Occupant *occupant = &occupants.items[record->place];
        int64_t time = record->time;
        if (time < occupant->last_time || time >= occupant->until)
            break;
        WaveState *state = &states[occupant->slot];
        if (record->value >= state->meaning_count)
            break;
        const Meaning *meaning = &state->meanings[record->value];
        Action action = meaning->action;
        uint32_t depth = state->depth - (action & ACTION_EXIT);
        if (!meaning->is_plain || depth >= MAX_SCOPE_DEPTH)
            break;
        state->depth = depth + (action >> 1);
        state->last_time = occupant->last_time = time;
        next->time = time;
        next->wave = state->wave;
        next->entry = meaning->entry;
        next->payload = NULL;
        next->slot = occupant->slot;
        next->action = action;
        next += state->wanted_actions >> action & 1;
    }
    reader->markers.count = (size_t)(next - reader->markers.items);
    return record;
}

static bool take_run(MarkerReader *reader, RecordRun run, sqtt_error *err) {
    const Record *record = run.records, *end = record + run.count;
    while ((record = take_plain_records(reader, record, end)) < end)
        if (!markers_take_record(reader, record++, err))
            return false;
    return true;
}

Step markers_next_records(MarkerReader *reader, RecordRun *run, sqtt_error *err) {
    reader->markers.count = 0;
    arena_free(&reader->payloads);
    Step step = records_next(&reader->stream, RECORDS_PER_STEP, run, err);
    /* A record gives at most the cut marker and the end of one wave, and a marker of the next. */
    return step != STEP_MORE || vec_reserve(&reader->markers, 3 * run->count + 1) ? step : step_out_of_memory(err);
}

bool markers_end_waves(MarkerReader *reader, sqtt_error *err) {
    if (!vec_reserve(&reader->markers, 2 * reader->states.count + 1))
        return fail_memory(err);
    for (uint32_t slot = 0; slot < reader->states.count; slot++)
        end_wave(reader, slot);
    Trace *trace = reader->stream.trace;
    if (!reader->is_measuring_clocks)
        domain_report(trace->domain, PASS_MARKERS, (size_t)reader->stream.engine->se, &reader->tally);
    return reader->has_ended = true;
}

Step markers_next(MarkerReader *reader, sqtt_error *err) {
    if (reader->has_ended)
        return STEP_END;
    RecordRun run;
    Step step = markers_next_records(reader, &run, err);
    bool ok = step == STEP_MORE ? take_run(reader, run, err) : step == STEP_END && markers_end_waves(reader, err);
    return ok ? STEP_MORE : STEP_FAILED;
}

static bool measure_clocks(Trace *trace, Engine *engine, sqtt_error *err) {
    MarkerReader reader = {.selection = &EVERY_WAVE, .is_measuring_clocks = true};
    Step step = records_open(&reader.stream, trace, engine, engine->is_disordered, err) ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE)
        step = markers_next(&reader, err);
    markers_close(&reader);
    return engine->has_measured_clocks = step == STEP_END;
}

bool markers_open(MarkerReader *reader, Trace *trace, Engine *engine, const Selection *selection, unsigned how,
                  sqtt_error *err) {
    *reader =
        (MarkerReader){.selection = selection, .wanted_actions = how & EVERY_MARKER, .has_raw_clock = how & RAW_CLOCK};
    bool needs_clocks = trace->has_packed_clock && !reader->has_raw_clock && !engine->has_measured_clocks;
    if ((needs_clocks || !(how & ASSUME_TIME_ORDER)) && !engine_survey(trace, engine, err))
        return false;
    if (needs_clocks && !measure_clocks(trace, engine, err))
        return false;
    return records_open(&reader->stream, trace, engine, engine->is_disordered, err);
}

void markers_close(MarkerReader *reader) {
    records_close(&reader->stream);
    for (size_t i = 0; i < reader->states.count; i++)
        vec_free(&reader->states.items[i].payload);
    vec_free(&reader->states);
    vec_free(&reader->occupants);
    vec_free(&reader->markers);
    arena_free(&reader->payloads);
    tally_clear(&reader->tally);
    *reader = (MarkerReader){0};
}
