#include "source/process_objects.h"

/* The files of a process begin alike: <prefix>_<gfx>_code_object_id_<id>.out. */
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

/* Two hosts can have one process id, so an object beside the trace hides one of its id elsewhere. */
static bool add_objects(const Discovery *found, ObjectGroup group, const RawFile *trace, ObjectNumbers *numbers,
                        IntMap *ids_beside) {
    for (int is_beside = 2; is_beside--;) {
        for (size_t i = group.first; i < group.first + group.count; i++) {
            const FoundObject *object = &found->objects.items[i];
            if (share_a_folder(object->path, trace->path) != is_beside || !is_of_process(object, trace) ||
                (!is_beside && object->id != MISSING && intmap_get(ids_beside, (uint64_t)object->id)))
                continue;
            if (!vec_push(numbers, i) || (is_beside && !intmap_put(ids_beside, (uint64_t)object->id, 1)))
                return false;
        }
    }
    return true;
}

bool list_process_objects(const Discovery *found, const FoundFolder *folder, ObjectNumbers *numbers) {
    ObjectGroup group = folder->group == NO_OBJECTS ? (ObjectGroup){0} : found->groups.items[folder->group];
    if (!folder->raw_count) {
        for (size_t i = 0; i < group.count; i++)
            if (!vec_push(numbers, group.first + i))
                return false;
        return true;
    }
    IntMap ids_beside = {0};
    bool ok = add_objects(found, group, &found->raw_files.items[folder->first_raw], numbers, &ids_beside);
    intmap_free(&ids_beside);
    return ok;
}
