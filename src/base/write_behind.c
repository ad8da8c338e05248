#include "base/write_behind.h"

#include <errno.h>
#include <unistd.h>

#include "base/number.h"
#include "base/threads.h"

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

static void *work(void *argument) {
    WriteBehind *writer = argument;
    pthread_mutex_lock(&writer->lock);
    while (writer->is_draining || !writer->is_stopping) {
        if (!writer->is_draining) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        pthread_mutex_unlock(&writer->lock);
        int error_number = drain(writer->descriptor, &writer->draining);
        pthread_mutex_lock(&writer->lock);
        writer->error_number = writer->error_number ? writer->error_number : error_number;
        writer->is_draining = false;
        pthread_cond_signal(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

static int hand_over(WriteBehind *writer) {
    if (!writer->has_thread) {
        writer->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
        writer->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
        if (!(writer->has_thread = thread_start(&writer->thread, work, writer)))
            return drain(writer->descriptor, &writer->filling);
    }
    pthread_mutex_lock(&writer->lock);
    while (writer->is_draining)
        pthread_cond_wait(&writer->changed, &writer->lock);
    int error_number = writer->error_number;
    Buffer empty = writer->draining;
    writer->draining = writer->filling;
    writer->filling = empty;
    writer->is_draining = !error_number;
    pthread_cond_signal(&writer->changed);
    pthread_mutex_unlock(&writer->lock);
    return error_number;
}

bool write_behind_add(WriteBehind *writer, const char *bytes, size_t length) {
    buffer_add(&writer->filling, bytes, length);
    errno = writer->filling.failed ? ENOMEM : writer->filling.length >= CHUNK_BYTES ? hand_over(writer) : 0;
    return !errno;
}

bool write_behind_finish(WriteBehind *writer, bool keep) {
    if (writer->has_thread) {
        pthread_mutex_lock(&writer->lock);
        writer->is_stopping = true;
        pthread_cond_signal(&writer->changed);
        pthread_mutex_unlock(&writer->lock);
        pthread_join(writer->thread, NULL);
    }
    int error_number =
        writer->error_number || !keep ? writer->error_number : drain(writer->descriptor, &writer->filling);
    buffer_free(&writer->filling);
    buffer_free(&writer->draining);
    *writer = (WriteBehind){.descriptor = -1};
    errno = error_number;
    return !errno;
}
