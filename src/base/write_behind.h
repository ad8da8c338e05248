/* Writes a large file on a second thread, since the kernel needs about as long for it as we do to make it. */
#pragma once

#include "base/buffer.h"
#include "base/helper.h"

/* A zeroed one, with `descriptor` set, is ready. It must not move. */
typedef struct {
    int descriptor;
    Buffer filling, draining;
    int error_number;
    Helper helper;
} WriteBehind;

/* These set errno on failure, which may be that of an earlier write. */
bool write_behind_add(WriteBehind *writer, const char *bytes, size_t length);
/* Ends the thread and frees the buffers. Without `keep`, what is not yet written is dropped. */
bool write_behind_finish(WriteBehind *writer, bool keep);
