/* Captures that were packed: tar files with or without compression, zip files, and single compressed files. */
#pragma once

#include "base/mounts.h"
#include "base/reading.h"

typedef enum { COMPRESSION_NONE, COMPRESSION_GZIP, COMPRESSION_OTHER } Compression;

/* By its first bytes. A tar file in gzip is COMPRESSION_OTHER, since the readers of text take plain gzip themselves. */
Compression compression_of(const char *path);

typedef struct {
    int64_t most_bytes; /* 0 for the default, which depends on the archive's size */
    Tally *tally; /* with one, an entry that leaves the archive is counted and skipped; otherwise it is an error */
    Context *context;
    Path only_file; /* set if it was no archive, but one compressed file: that file's path */
} Unpacking;

/* The caller frees the mount. NULL on failure. */
Mount *archive_unpack(const char *path, Unpacking *unpacking, sqtt_error *err);
