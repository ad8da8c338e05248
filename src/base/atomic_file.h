/* A file that appears whole or not at all: it is written beside its target and then renamed. */
#pragma once

#include "base/files.h"

typedef struct {
    int descriptor; /* -1 when closed */
    bool is_direct; /* the target is a device or a pipe, which cannot be replaced */
    Path path;      /* as given, for messages */
    Path target;    /* with links followed */
    Path temporary; /* empty while the file has no name */
} AtomicFile;

/* atomic_file_discard is needed even after a failure. */
bool atomic_file_open(AtomicFile *file, const char *path, sqtt_error *err);
bool atomic_file_commit(AtomicFile *file, sqtt_error *err);
/* Does nothing after a commit. */
void atomic_file_discard(AtomicFile *file);
