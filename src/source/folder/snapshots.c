#include "source/folder/snapshots.h"

#include "format/json.h"

#include "base/files.h"

/* The keys are the components of a path, with "/" for the root. They are joined as they are, ".." included. */
static void read_folder(Json *json, Snapshots *snapshots, Buffer *path, Context *context, int depth) {
    size_t length = path->length;
    if (depth > JSON_MAX_DEPTH)
        json_fail(json, "folders are nested more than %d deep", JSON_MAX_DEPTH);
    for (JsonList members = json_object(json); json_member(json, &members); path->length = length) {
        buffer_add(path, "/", length && path->bytes[length - 1] != '/');
        buffer_add(path, json->text.bytes, json->text.length);
        if (path->length >= PATH_MAX)
            json_fail(json, "a path is longer than %d bytes", PATH_MAX - 1);
        if (json_peek(json) != '"') {
            read_folder(json, snapshots, path, context, depth + 1);
            continue;
        }
        Snapshot snapshot = {intern_buffer(context, path), json_interned(json, context)};
        if (snapshot.copy && !(snapshot.path && vec_push(snapshots, snapshot)))
            json_fail_memory(json);
    }
}

bool snapshots_read(Snapshots *snapshots, const char *path, const Reading *reading) {
    Json json;
    Buffer folder = {0};
    json_open_whole(&json, path, reading);
    read_folder(&json, snapshots, &folder, reading->context, 0);
    json_expect_end(&json);
    buffer_free(&folder);
    return json_close(&json);
}
