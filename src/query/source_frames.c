#include "query/source_frames.h"

#include "base/endings.h"
#include "base/files.h"
#include "trace/code.h"

static bool add_location(SourceFrames *frames, Context *context, const char *start, size_t length) {
    const Text *frame = intern(context, start, length);
    if (!frame || !vec_push(&frames->chain, frame))
        return false;
    if (intmap_get(&frames->known_frames, frame->id))
        return true;
    const char *colon = memrchr(start, ':', length);
    const Text *path = intern(context, start, colon ? (size_t)(colon - start) : length);
    if (!path ||
        (!intmap_get(&frames->file_numbers, path->id) &&
         !(vec_push(&frames->files, path->bytes) && intmap_put(&frames->file_numbers, path->id, frames->files.count))))
        return false;
    Location location = {frame, intmap_get(&frames->file_numbers, path->id) - 1, path->length};
    return vec_push(&frames->locations, location) && intmap_put(&frames->known_frames, frame->id, 1);
}

bool source_frames_split(SourceFrames *frames, Context *context, const Text *source) {
    if (source == frames->chain_source)
        return true;
    frames->chain_source = source;
    frames->chain.count = 0;
    Chars location;
    for (const char *rest = source ? source->bytes : NULL; chain_next(&rest, &location);)
        if (!add_location(frames, context, location.start, chars_length(location)))
            return false;
    return true;
}

Profile *source_frames_shorten(const SourceFrames *frames, const Profile *profile, sqtt_error *err) {
    const char **endings = new_array(const char *, frames->files.count);
    IntMap names = {0};
    bool ok = endings && shortest_unique_endings(frames->files.items, frames->files.count, endings);
    for (size_t i = 0; ok && i < frames->locations.count; i++) {
        Location location = frames->locations.items[i];
        const Text *name = intern_format(profile->context, "%s%s", endings[location.file],
                                         location.frame->bytes + location.path_length);
        ok = name && intmap_put_pointer(&names, location.frame->id, name);
    }
    Profile *shortened = ok || fail_memory(err) ? profile_rename(profile, &names, AT_ALL, err) : NULL;
    intmap_free(&names);
    free((void *)endings);
    return shortened;
}

void source_frames_free(SourceFrames *frames) {
    vec_free(&frames->files);
    vec_free(&frames->locations);
    vec_free(&frames->chain);
    intmap_free(&frames->file_numbers);
    intmap_free(&frames->known_frames);
}
