#include "source/source_tree.h"

static bool find_file(const SourceTree *tree, const char *name, Path *path) {
    for (; name; name = strchr(name, '/')) {
        name += strspn(name, "/");
        for (size_t i = 0; i < tree->count; i++)
            if (is_file_under(tree->folders[i]->bytes, name))
                return path_join(path, tree->folders[i]->bytes, name, &(sqtt_error){0});
    }
    return false;
}

static bool read_file(SourceTree *tree, const Text *name, SnapshotTaker *take, void *data, const Reading *reading) {
    Path path;
    if (!find_file(tree, name->bytes, &path))
        return true;
    const Text *kept = intern_string(reading->context, path.string);
    if (!kept || !intmap_put_pointer(&tree->read, kept->id, kept))
        return fail_memory(reading->err);
    Buffer contents = {0};
    bool ok = file_read_whole(&contents, NULL, path.string, reading->err) &&
              take(data, name, buffer_string(&contents), contents.length, reading->err);
    buffer_free(&contents);
    return ok || reading_tolerates(reading);
}

bool source_tree_read(SourceTree *tree, const Code *code, IntMap *have, SnapshotTaker *take, void *data,
                      const Reading *reading) {
    const Text *last = NULL;
    for (size_t i = 0; tree->count && i < code->rows.count; i++) {
        const Text *chain = code->rows.items[i].source;
        const char *rest = chain && chain != last ? chain->bytes : NULL;
        last = chain;
        for (Chars location; chain_next(&rest, &location);) {
            const char *colon = memrchr(location.start, ':', chars_length(location));
            const Text *name = intern_chars(reading->context, (Chars){location.start, colon ? colon : location.end});
            if (name && intmap_get(have, name->id))
                continue;
            if (!name || !intmap_put(have, name->id, 1))
                return fail_memory(reading->err);
            if (!read_file(tree, name, take, data, reading))
                return false;
        }
    }
    return true;
}
