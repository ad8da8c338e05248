/* Bytes that are kept for later: in memory up to a budget, and beyond it in temporary files that have no name. Any
 * thread may add and read. A zeroed spool is empty, and has no budget. */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/chars.h"
#include "base/vec.h"

typedef struct {
    int descriptor;
    int64_t size;
    bool is_taken; /* by a thread that writes to it, or by the process that this one was forked from */
} SpoolFile;

typedef struct {
    size_t budget, bytes_in_memory;
    Arena memory;
    VEC(SpoolFile) files; /* as many as threads have written at once, since a file takes one write at a time */
    pid_t writer;         /* the process that last wrote */
    bool is_full;         /* a file cannot be made, or cannot grow */
    size_t readers;       /* what may still point into it */
    pthread_mutex_t lock;
} Spool;

typedef struct {
    const char *memory; /* NULL if it is in a file */
    int file;
    int64_t offset;
    size_t size;
} Spooled;

/* Keeps the parts as one piece. False if there is no room anywhere. */
bool spool_put(Spool *spool, const Chars *parts, size_t count, Spooled *piece);
/* A piece that is in a file is read into `scratch`. NULL on failure. */
const void *spooled_bytes(Spooled piece, Buffer *scratch, sqtt_error *err);
void spool_clear(Spool *spool);
