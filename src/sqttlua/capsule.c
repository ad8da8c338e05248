/* The PyCapsule of an Arrow stream. It is in C because Python may free it while an exception is on its way, which a
 * callback of ctypes would lose. */
#include <stdlib.h>

#include "sqtt/arrow.h"

/* Of Python's stable ABI, so that building needs no Python.h. */
void *PyCapsule_GetPointer(void *capsule, const char *name);
void *PyCapsule_New(void *pointer, const char *name, void (*destroy)(void *capsule));
void *PyErr_NoMemory(void);

/* Moves the stream into a new PyCapsule. On failure it sets Python's error, and leaves the stream as it is. */
SQTT_API void *capsule_of_stream(struct ArrowArrayStream *stream);

static const char NAME[] = "arrow_array_stream";

static void destroy(void *capsule) {
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(capsule, NAME);
    if (stream->release)
        stream->release(stream);
    free(stream);
}

void *capsule_of_stream(struct ArrowArrayStream *stream) {
    struct ArrowArrayStream *moved = malloc(sizeof *moved);
    void *capsule = moved ? PyCapsule_New(moved, NAME, destroy) : PyErr_NoMemory();
    if (!moved || !capsule) {
        free(moved);
        return NULL;
    }
    *moved = *stream;
    stream->release = NULL;
    return capsule;
}
