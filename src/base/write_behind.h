/* Writes a large file on a second thread, since the kernel needs about as long for it as we do to make it. */
#pragma once

#include <pthread.h>

#include "base/buffer.h"

/* A zeroed one, with `descriptor` set, is ready. It must not move. */
typedef struct {
    int descriptor;
    Buffer filling, draining;
    bool has_thread, is_draining, is_stopping;
    int error_number;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
} WriteBehind;

/* These set errno on failure, which may be that of an earlier write. */
bool write_behind_add(WriteBehind *writer, const char *bytes, size_t length);
/* Ends the thread and frees the buffers. Without `keep`, what is not yet written is dropped. */
bool write_behind_finish(WriteBehind *writer, bool keep);
