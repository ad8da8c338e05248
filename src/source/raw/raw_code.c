#include "source/raw/raw_code.h"

#include <stdio.h>

#include "source/folder/code_file.h"
#include "source/process_objects.h"
#include "source/raw/load_addresses.h"

static bool take_process_objects(RawSource *self) {
    ObjectNumbers numbers = {0};
    bool ok = list_process_objects(self->cache->found, self->folder, &numbers);
    for (size_t i = 0; ok && i < numbers.count; i++) {
        ObjectCode *code = &self->cache->objects[numbers.items[i]];
        OwnObject object = {code, object_id_among(code->file, &numbers)};
        ok = object.id == MISSING || object_with_id(self, object.id) || vec_push(&self->process_objects, object);
    }
    vec_free(&numbers);
    return ok;
}

/* Its totals are another decoder's. That of rocprofv2 has no addresses, and is of no use. */
static bool read_stated_code(RawSource *self, Code *code, const Reading *outside) {
    const FoundFolder *folder = self->folder;
    const Reading reading = reading_in(outside, folder->mount);
    bool is_v2 = false;
    if (code->present || !folder->decoded || !path_exists(folder->mount, folder->decoded, "code.json"))
        return true;
    if (!path_join(&self->code_origin, folder->decoded, "code.json", reading.err))
        return false;
    bool ok = code_read(code, self->code_origin.string, &is_v2, &reading);
    if (!ok || is_v2 || ends_with(folder->decoded, "_ui"))
        code_clear(code);
    code->has_all_totals = false;
    code->samples.count = 0;
    for (size_t i = 0; i < code->rows.count; i++)
        code->rows.items[i].cost = MISSING_COST;
    return ok || reading_tolerates(&reading);
}

/* Sets *lacks_some if a wave reached a place that they do not have. */
static bool list_reached(RawSource *self, bool *lacks_some, const Reading *reading) {
    for (const UsedEngine *engine = self->engines.items; engine < self->engines.items + self->engines.count; engine++) {
        for (size_t i = 0; i < engine->decoded->reached.count; i++) {
            Location location = engine->locations[engine->decoded->reached.items[i]];
            ObjectCode *object = object_with_id(self, location.code_object);
            if (object && !(object_code_index(object, reading->err) &&
                            code_listing_add(&self->listing, object, location, reading)))
                return false;
            *lacks_some |= !object || !object->stretches.count || !object_code_architectures(object, self->generation);
        }
    }
    return true;
}

static bool load_used_objects(RawSource *self, const Reading *reading) {
    for (size_t i = 0; i < self->process_objects.count; i++) {
        OwnObject object = self->process_objects.items[i];
        FoundObject file = *object.code->file;
        bool is_used = false;
        for (const UsedEngine *engine = self->engines.items; engine < self->engines.items + self->engines.count;
             engine++)
            for (size_t k = 0; k < engine->decoded->locations.count; k++)
                is_used |= engine->locations[k].code_object == object.id;
        if (is_used && !object_code_index(object.code, reading->err))
            return false;
        file.id = object.id;
        if (is_used && object_code_architectures(object.code, self->generation) && !vec_push(&self->used_files, file))
            return fail_memory(reading->err);
    }
    self->used_objects =
        (ObjectFiles){self->used_files.items, self->cache->decoding, reading->tally, {.count = self->used_files.count}};
    return object_files_load(&self->used_objects, reading->err);
}

bool find_code(RawSource *self, Code *code, const Reading *reading) {
    bool lacks_some = false;
    self->listing = (CodeListing){&self->cache->mnemonics, .generation = self->generation};
    if (!take_process_objects(self))
        return fail_memory(reading->err);
    if ((!has_load_markers(self) && !read_stated_code(self, code, reading)) ||
        !resolve_locations(self, code, reading) || !load_used_objects(self, reading) ||
        !list_reached(self, &lacks_some, reading) ||
        (lacks_some && has_load_markers(self) && !read_stated_code(self, code, reading)))
        return false;
    if (lacks_some && code->rows.count) {
        code_listing_free(&self->listing);
        return true;
    }
    code_clear(code);
    snprintf(self->code_origin.string, sizeof self->code_origin.string, "%s",
             self->listing.parts.count ? self->listing.parts.items[0].object->file->path : self->folder->path);
    return code_listing_finish(&self->listing, code, true, reading);
}

static void report_location(const RawSource *self, const char *path, Location location, Tally *tally) {
    const ObjectCode *object = object_with_id(self, location.code_object);
    unsigned long long address = (unsigned long long)location.address;
    bool is_unplaced = !location.code_object && self->process_objects.count && !has_load_markers(self);
    if (is_unplaced && self->has_tied_objects)
        return;
    if (!location.code_object)
        tally_add(tally, is_unplaced ? DIAGNOSTIC_UNKNOWN_LOAD_ADDRESS : DIAGNOSTIC_ABSENT_CODE,
                  "%s: no code object fits the address 0x%llx", path, address);
    else if (!object)
        tally_add(tally, DIAGNOSTIC_ABSENT_CODE, "%s: code object %lld", path, (long long)location.code_object);
    else if (!object_code_architectures(object, self->generation))
        tally_add(tally, DIAGNOSTIC_ABSENT_CODE, "%s is for %s, and the trace of gfx%d", object->file->path,
                  object->architecture, self->generation);
    else
        tally_add(tally, DIAGNOSTIC_ABSENT_CODE, "%s has no instruction at 0x%llx", object->file->path, address);
}

void report_absent_code(const RawSource *self, Tally *tally) {
    Location last = {0};
    for (const UsedEngine *engine = self->engines.items; engine < self->engines.items + self->engines.count; engine++) {
        for (size_t i = 0; i < engine->decoded->reached.count; i++) {
            Location location = engine->locations[engine->decoded->reached.items[i]];
            if (program_find(&self->program, location) != self->program.none || !memcmp(&location, &last, sizeof last))
                continue;
            report_location(self, engine->file->path, location, tally);
            last = location;
        }
    }
}
