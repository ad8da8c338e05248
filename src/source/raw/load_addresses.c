#include "source/raw/load_addresses.h"

enum { PAGE_BYTES = 4096, ENTRY_ALIGNMENT = 256, PRELOAD_PROLOGUE_BYTES = 256, UNKNOWN_EXTENT = 64 << 20 };
enum { MOST_ENTRIES = 64, MOST_CANDIDATES = 256, TRIED_WAVES = 4 };

bool parse_load_address(const char *text, int64_t *code_object, uint64_t *address) {
    if (!read_decimal(&text, code_object) || !*code_object || !read_prefix(&text, "="))
        return false;
    bool is_hex = read_prefix(&text, "0x") || read_prefix(&text, "0X");
    size_t digits = strspn(text, is_hex ? "0123456789abcdefABCDEF" : "0123456789");
    *address = strtoull(text, NULL, is_hex ? 16 : 10);
    return digits && !text[digits] && *address <= MAX_CYCLE;
}

bool has_load_markers(const RawSource *self) {
    for (size_t i = 0; i < self->engines.count; i++) {
        const RawEngine *engine = self->engines.items[i].decoded;
        for (size_t k = 0; k < engine->locations.count; k++)
            if (engine->locations.items[k].code_object || engine->early_loads.count)
                return true;
    }
    return false;
}

static void apply_loads(UsedEngine *engine, const Loads *loads) {
    for (size_t i = 1; i < engine->decoded->locations.count; i++)
        if (!engine->locations[i].code_object)
            engine->locations[i] = locate_address(loads, (uint64_t)engine->locations[i].address);
}

/* Where its code ends. */
static bool add_load(Loads *loads, const RawSource *self, const Code *stated, Load load, sqtt_error *err) {
    ObjectCode *object = object_with_id(self, load.code_object);
    if (object && !object_code_index(object, err))
        return false;
    load.size = object && object->stretches.count ? vec_last(&object->stretches)->end : 0;
    for (size_t i = 0; i < stated->rows.count; i++)
        if (stated->rows.items[i].code_object == load.code_object)
            load.size = (uint64_t)max_i64((int64_t)load.size, stated->rows.items[i].address + 4);
    load.size = load.size ? load.size : UNKNOWN_EXTENT;
    return vec_push(loads, load) || fail_memory(err);
}

typedef struct {
    RawSource *self;
    const Code *stated;
    const Reading *reading;
    Loads loads;
    uint64_t entry;
    VEC(Location) candidates; /* what the entry point may be */
} Inference;

/* Code objects are loaded at whole pages. On gfx9, waves may begin after a prologue that preloads arguments. */
static bool consider(Inference *inference, int64_t code_object, int64_t symbol) {
    uint64_t offset = (inference->entry - (uint64_t)symbol) % PAGE_BYTES;
    bool fits = !offset || (offset == PRELOAD_PROLOGUE_BYTES && inference->self->generation == 9);
    for (size_t i = 0; i < inference->loads.count; i++)
        fits &= inference->loads.items[i].code_object != code_object;
    return !fits || code_object <= 0 || symbol < 0 || (uint64_t)symbol + offset > inference->entry ||
           vec_push(&inference->candidates, (Location){code_object, symbol + (int64_t)offset}) ||
           fail_memory(inference->reading->err);
}

static bool find_in_objects(Inference *inference) {
    const RawSource *self = inference->self;
    for (size_t i = 0; i < self->process_objects.count; i++) {
        OwnObject object = self->process_objects.items[i];
        if (!object_code_index(object.code, inference->reading->err))
            return false;
        bool is_usable = object_code_architectures(object.code, self->generation);
        for (size_t k = 0; is_usable && k < object.code->stretches.count; k++) {
            const Stretch *stretch = &object.code->stretches.items[k];
            if (stretch->string_table && !consider(inference, object.id, (int64_t)stretch->start))
                return false;
        }
    }
    return true;
}

typedef struct {
    int64_t rows, faults;
} Fit;

static bool try_wave(const Matcher *matcher, const RawWave *wave, Fit *fit, sqtt_error *err) {
    MatchScratch scratch = {0};
    DecodedWave decoded = {0};
    bool ok = clear_marks(&scratch, matcher->program) || fail_memory(err);
    if (ok)
        match_wave(matcher, wave, &decoded, &scratch);
    if (decoded.has_failed)
        *err = decoded.error;
    InstructionWalk walk = {decoded.instructions.items, decoded.instructions.items + decoded.instructions.count,
                            .rows = matcher->program->code->rows.items};
    for (Instruction instruction; ok && !decoded.has_failed && next_instruction(&walk, &instruction); fit->rows++)
        fit->faults += instruction.row < 0;
    fit->faults += decoded.facts.slips.count;
    match_scratch_free(&scratch);
    vec_free(&decoded.instructions);
    return ok && !decoded.has_failed;
}

/* Matches the first waves that began at the entry point, as if the candidate were there. */
static bool try_program(const Inference *inference, const Program *program, Location candidate, Fit *fit) {
    const RawSource *self = inference->self;
    Load load = {candidate.code_object, inference->entry - (uint64_t)candidate.address, UNKNOWN_EXTENT};
    bool ok = true;
    for (size_t i = 0, tried = 0; ok && i < self->engines.count; i++) {
        UsedEngine engine = self->engines.items[i];
        const RawEngine *decoded = engine.decoded;
        if (!(engine.locations = new_array(Location, decoded->locations.count)))
            return fail_memory(inference->reading->err);
        memcpy(engine.locations, decoded->locations.items, decoded->locations.count * sizeof(Location));
        apply_loads(&engine, &(Loads){&load, 1, 1});
        Matcher matcher = matcher_of(&engine, program);
        for (size_t k = 0; ok && tried < TRIED_WAVES && k < decoded->waves.count; k++) {
            if ((uint64_t)decoded->locations.items[decoded->waves.items[k].entry].address != inference->entry)
                continue;
            ok = try_wave(&matcher, &decoded->waves.items[k], fit, inference->reading->err);
            tried++;
        }
        free(engine.locations);
    }
    return ok;
}

static bool try_candidate(const Inference *inference, Location candidate, bool is_stated, Fit *fit) {
    RawSource *self = inference->self;
    const Reading *reading = inference->reading;
    CodeListing listing = {&self->cache->mnemonics, .generation = self->generation};
    Code code = {0};
    Program program = {0};
    bool ok =
        is_stated || (code_listing_add(&listing, object_with_id(self, candidate.code_object), candidate, reading) &&
                      code_listing_finish(&listing, &code, false, reading));
    ok = ok &&
         (program_build(&program, is_stated ? inference->stated : &code, self->generation, &self->cache->row_fits) ||
          fail_memory(reading->err));
    ok = ok && try_program(inference, &program, candidate, fit);
    program_free(&program);
    code_clear(&code);
    code_listing_free(&listing);
    return ok;
}

/* Leaves one candidate if it fits the waves better than any other. One from a code object must also fit most rows,
 * since the right object may be absent. */
static bool keep_best(Inference *inference, bool is_stated) {
    __typeof__(inference->candidates) *candidates = &inference->candidates;
    if (candidates->count > MOST_CANDIDATES || (is_stated && candidates->count == 1))
        return true;
    size_t count = candidates->count;
    int64_t fewest = INT64_MAX;
    candidates->count = 0;
    for (size_t i = 0; i < count; i++) {
        Fit fit = {0};
        if (!try_candidate(inference, candidates->items[i], is_stated, &fit))
            return false;
        if (fit.faults > fewest || (!is_stated && fit.faults * 2 > fit.rows))
            continue;
        candidates->count = fit.faults < fewest ? 0 : candidates->count;
        candidates->items[candidates->count++] = candidates->items[i];
        fewest = fit.faults;
    }
    return true;
}

static bool infer(Inference *inference, const char *path) {
    const Code *stated = inference->stated;
    const Reading *reading = inference->reading;
    inference->candidates.count = 0;
    for (size_t i = 0; i < stated->functions.count; i++)
        if (!consider(inference, stated->functions.items[i].code_object, stated->functions.items[i].address))
            return false;
    bool is_stated = inference->candidates.count;
    if ((!is_stated && !find_in_objects(inference)) || !keep_best(inference, is_stated))
        return false;
    if (!inference->candidates.count)
        return true;
    Location first = inference->candidates.items[0], last = *vec_last(&inference->candidates);
    Load load = {first.code_object, inference->entry - (uint64_t)first.address, 0};
    if (inference->candidates.count > 1) {
        inference->self->has_tied_objects = true;
        tally_add(reading->tally, DIAGNOSTIC_UNKNOWN_LOAD_ADDRESS,
                  "%s: %zu fit equally, such as %lld=0x%llx and %lld=0x%llx", path, inference->candidates.count,
                  (long long)load.code_object, (unsigned long long)load.address, (long long)last.code_object,
                  (unsigned long long)(inference->entry - (uint64_t)last.address));
        return true;
    }
    tally_add(reading->tally, DIAGNOSTIC_INFERRED_LOAD_ADDRESS, "%s: %lld=0x%llx", path, (long long)load.code_object,
              (unsigned long long)load.address);
    return add_load(&inference->loads, inference->self, stated, load, reading->err);
}

static void apply_to_all(RawSource *self, const Loads *loads) {
    for (size_t i = 0; i < self->engines.count; i++)
        apply_loads(&self->engines.items[i], loads);
}

static bool infer_loads(Inference *inference) {
    RawSource *self = inference->self;
    IntMap tried = {0};
    bool ok = true;
    for (const UsedEngine *engine = self->engines.items; engine < self->engines.items + self->engines.count; engine++) {
        for (size_t i = 1; ok && i < engine->decoded->locations.count && tried.count < MOST_ENTRIES; i++) {
            Location location = engine->locations[i];
            inference->entry = (uint64_t)location.address;
            if (location.code_object || inference->entry % ENTRY_ALIGNMENT || intmap_get(&tried, inference->entry))
                continue;
            ok = (intmap_put(&tried, inference->entry, 1) || fail_memory(inference->reading->err)) &&
                 infer(inference, engine->file->path);
            apply_to_all(self, &inference->loads);
        }
    }
    intmap_free(&tried);
    return ok;
}

bool locate_by_markers(RawSource *self) {
    for (UsedEngine *engine = self->engines.items; engine < self->engines.items + self->engines.count; engine++) {
        const RawEngine *decoded = engine->decoded;
        if (!(engine->locations = new_array(Location, decoded->locations.count)))
            return false;
        memcpy(engine->locations, decoded->locations.items, decoded->locations.count * sizeof(Location));
        apply_loads(engine, &decoded->early_loads);
    }
    return true;
}

bool resolve_locations(RawSource *self, const Code *stated, const Reading *reading) {
    const RawSettings *settings = &self->cache->settings;
    if (!locate_by_markers(self))
        return fail_memory(reading->err);
    Inference inference = {self, stated, .reading = reading};
    bool ok = true;
    for (size_t i = 0; ok && i < settings->load_address_count; i++) {
        Load load = {0};
        parse_load_address(settings->load_addresses[i]->bytes, &load.code_object, &load.address);
        ok = add_load(&inference.loads, self, stated, load, reading->err);
    }
    apply_to_all(self, &inference.loads);
    /* rocprofv3 may have listed the code by its GPU addresses. */
    bool is_by_address = stated->rows.count && stated->rows.items[0].code_object == MISSING;
    ok = ok && (has_load_markers(self) || is_by_address || infer_loads(&inference));
    vec_free(&inference.loads);
    vec_free(&inference.candidates);
    return ok;
}
