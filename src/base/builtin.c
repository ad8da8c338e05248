#include "base/builtin.h"

#include <string.h>

const BuiltinFile *find_builtin(const char *path) {
    for (const BuiltinFile *file = BUILTIN_FILES; file->path; file++)
        if (!strcmp(file->path, path))
            return file;
    return NULL;
}
