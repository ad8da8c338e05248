#include "base/write_behind.h"

#include <errno.h>
#include <unistd.h>

#include "base/number.h"

enum { CHUNK_BYTES = 1 << 20 };

/* Gives 0 or an error number. */
static int drain(int descriptor, Buffer *buffer) {
    for (size_t done = 0; done < buffer->length;) {
        ssize_t written = write(descriptor, buffer->bytes + done, buffer->length - done);
        if (written < 0 && errno != EINTR)
            return errno;
        done += (size_t)max_i64(written, 0);
    }
    buffer->length = 0;
    return 0;
}

static void drain_behind(void *data) {
    WriteBehind *writer = data;
    writer->error_number = drain(writer->descriptor, &writer->draining);
}

static int hand_over(WriteBehind *writer) {
    helper_wait(&writer->helper);
    if (writer->error_number)
        return writer->error_number;
    Buffer empty = writer->draining;
    writer->draining = writer->filling;
    writer->filling = empty;
    helper_begin(&writer->helper, drain_behind, writer);
    return 0;
}

bool write_behind_add(WriteBehind *writer, const char *bytes, size_t length) {
    buffer_add(&writer->filling, bytes, length);
    errno = writer->filling.failed ? ENOMEM : writer->filling.length >= CHUNK_BYTES ? hand_over(writer) : 0;
    return !errno;
}

bool write_behind_finish(WriteBehind *writer, bool keep) {
    helper_stop(&writer->helper);
    int error_number =
        writer->error_number || !keep ? writer->error_number : drain(writer->descriptor, &writer->filling);
    buffer_free(&writer->filling);
    buffer_free(&writer->draining);
    *writer = (WriteBehind){.descriptor = -1};
    errno = error_number;
    return !errno;
}
