#include "source/raw/raw_code.h"

#include <stdio.h>

#include "source/folder/code_file.h"
#include "source/raw/load_addresses.h"

/* Ids belong to a process, whose files begin alike: <prefix>_<gfx>_code_object_id_<id>.out. */
static bool is_of_process(const FoundObject *object, const RawFile *trace) {
    const char *name = path_base_name(object->path), *stem = strstr(name, "code_object_id_");
    if (object->is_named || !stem || !trace->prefix)
        return true;
    const char *separator = stem > name ? memrchr(name, '_', (size_t)(stem - 1 - name)) : NULL;
    return !separator || chars_are((Chars){name, separator}, trace->prefix);
}

static bool share_a_folder(const char *a, const char *b) {
    size_t length = (size_t)(path_base_name(a) - a);
    return length == (size_t)(path_base_name(b) - b) && !memcmp(a, b, length);
}

/* Those beside the trace come first, since two hosts can have one process id. One whose name has no id is number 1. */
static bool list_process_objects(RawSource *self) {
    const Discovery *found = self->cache->found;
    const RawFile *trace = self->engines.items[0].file;
    ObjectGroup group = self->folder->group == NO_OBJECTS ? (ObjectGroup){0} : found->groups.items[self->folder->group];
    for (int is_beside = 2; is_beside--;) {
        for (size_t i = group.first; i < group.first + group.count; i++) {
            const FoundObject *file = &found->objects.items[i];
            OwnObject object = {&self->cache->objects[i], file->id == MISSING && group.count == 1 ? 1 : file->id};
            if (object.id != MISSING && share_a_folder(file->path, trace->path) == is_beside &&
                is_of_process(file, trace) && !object_with_id(self, object.id) &&
                !vec_push(&self->process_objects, object))
                return false;
        }
    }
    return true;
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
    if (!list_process_objects(self))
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
