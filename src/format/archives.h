/* Captures that were packed: tar files with or without compression, zip and 7z files, and single compressed files. */
#pragma once

#include "base/mounts.h"
#include "base/reading.h"

typedef struct {
    int64_t most_bytes; /* 0 for the default, which depends on the archive's size */
    Tally *tally; /* with one, an entry that leaves the archive is counted and skipped; otherwise it is an error */
    Context *context;
    Path only_file; /* set if it was no archive, but one compressed file: that file's path */
    bool is_plain;  /* set if it failed because the file is neither */
} Unpacking;

/* The caller frees the mount. NULL on failure. */
Mount *archive_unpack(const char *path, Unpacking *unpacking, sqtt_error *err);
