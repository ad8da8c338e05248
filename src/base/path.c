#include "base/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool path_join(Path *joined, const char *folder, const char *name, sqtt_error *err) {
    size_t length = strlen(folder), name_length = strlen(name);
    if (length + name_length + 2 > sizeof joined->string)
        return fail(err, SQTT_ERROR_FORMAT, "%.500s: the path of \"%.200s\" is too long", folder, name);
    char *at = mempcpy(joined->string, folder, length);
    *at = '/';
    memcpy(at + (length && at[-1] != '/'), name, name_length + 1);
    return true;
}

const char *path_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *temporary_folder(void) {
    const char *chosen = getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/tmp";
}

void path_parent(Path *parent, const char *path) {
    int length = (int)(path_base_name(path) - path);
    snprintf(parent->string, sizeof parent->string, "%.*s", length > 1 ? length - 1 : 1, length ? path : ".");
}
