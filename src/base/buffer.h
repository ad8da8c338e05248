/* A growable byte string. Failure is sticky, so a writer checks `failed` once, at the end. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    char *bytes;
    size_t length, capacity;
    bool failed;
} Buffer;

/* Makes room for `extra` more bytes and a NUL. */
static inline bool buffer_reserve(Buffer *buffer, size_t extra) {
    size_t needed = buffer->length + extra + 1;
    if ((needed > buffer->capacity || !buffer->bytes) &&
        !vec_grow((void *)&buffer->bytes, &buffer->capacity, needed, 1))
        buffer->failed = true;
    return !buffer->failed;
}

static inline void buffer_add(Buffer *buffer, const void *bytes, size_t length) {
    if (length && buffer_reserve(buffer, length)) {
        memcpy(buffer->bytes + buffer->length, bytes, length);
        buffer->length += length;
    }
}

static inline void buffer_add_byte(Buffer *buffer, char byte) {
    buffer_add(buffer, &byte, 1);
}

static inline void buffer_add_string(Buffer *buffer, const char *string) {
    buffer_add(buffer, string, strlen(string));
}

void buffer_add_integer(Buffer *buffer, int64_t value);
/* The shortest form that reads back exactly, with a decimal point whatever the locale. */
void buffer_add_real(Buffer *buffer, double value);
void buffer_format(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
/* The contents, ended by a NUL; "" after a failure. */
const char *buffer_string(Buffer *buffer);
void buffer_free(Buffer *buffer);
