#include "source/process_objects.h"

#include "base/hash.h"

#define ANY_PROCESS 0

static uint64_t key_of_prefix(Chars prefix) {
    return hash_bytes(prefix.start, chars_length(prefix)) | 1;
}

/* The files of a process begin alike: <prefix>_<gfx>_code_object_id_<id>.out. */
static uint64_t process_of(const FoundObject *object) {
    const char *name = path_base_name(object->path), *stem = strstr(name, "code_object_id_");
    const char *separator =
        !object->is_named && stem && stem > name ? memrchr(name, '_', (size_t)(stem - 1 - name)) : NULL;
    return separator ? key_of_prefix((Chars){name, separator}) : ANY_PROCESS;
}

bool sort_objects_by_process(Discovery *found) {
    Keyed *order = found->objects_by_process = new_array(Keyed, found->objects.count);
    for (size_t i = 0; order && i < found->objects.count; i++)
        order[i] = (Keyed){process_of(&found->objects.items[i]), i};
    return order && sort_keyed(order, found->objects.count);
}

/* The position of the first that is not before that object of that process. */
static const Keyed *find_object(const Discovery *found, uint64_t process, size_t number) {
    const Keyed *low = found->objects_by_process, *high = low + found->objects.count;
    while (low < high) {
        const Keyed *middle = low + (high - low) / 2;
        if (middle->key != process ? middle->key < process : middle->index < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Those of the group that may be of the process with that prefix, in their order. Without one, all. */
static bool list_candidates(const Discovery *found, ObjectGroup group, const char *prefix, ObjectNumbers *numbers) {
    size_t end = group.first + group.count;
    bool ok = true;
    if (!prefix) {
        for (size_t i = group.first; ok && i < end; i++)
            ok = vec_push(numbers, i);
        return ok;
    }
    uint64_t process = key_of_prefix(chars_of_string(prefix));
    const Keyed *own = find_object(found, process, group.first), *own_end = find_object(found, process, end);
    const Keyed *any = find_object(found, ANY_PROCESS, group.first), *any_end = find_object(found, ANY_PROCESS, end);
    while (ok && (own < own_end || any < any_end))
        ok = vec_push(numbers, (any == any_end || (own < own_end && own->index < any->index) ? own++ : any++)->index);
    return ok;
}

static bool share_a_folder(const char *a, const char *b) {
    size_t length = (size_t)(path_base_name(a) - a);
    return length == (size_t)(path_base_name(b) - b) && !memcmp(a, b, length);
}

/* Two hosts can have one process id, so an object beside the trace hides one of its id elsewhere. */
static bool add_objects(const Discovery *found, const ObjectNumbers *candidates, const RawFile *trace,
                        ObjectNumbers *numbers, IntMap *ids_beside) {
    for (int is_beside = 2; is_beside--;) {
        for (size_t at = 0; at < candidates->count; at++) {
            size_t i = candidates->items[at];
            const FoundObject *object = &found->objects.items[i];
            if (share_a_folder(object->path, trace->path) != is_beside ||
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
    if (!folder->raw_count)
        return list_candidates(found, group, NULL, numbers);
    const RawFile *trace = &found->raw_files.items[folder->first_raw];
    ObjectNumbers candidates = {0};
    IntMap ids_beside = {0};
    bool ok = list_candidates(found, group, trace->prefix, &candidates) &&
              add_objects(found, &candidates, trace, numbers, &ids_beside);
    vec_free(&candidates);
    intmap_free(&ids_beside);
    return ok;
}
