#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/decimal.h"

void buffer_add_integer(Buffer *buffer, int64_t value) {
    if (buffer_reserve(buffer, WIDEST_INTEGER))
        buffer->length = (size_t)(write_integer(buffer->bytes + buffer->length, value) - buffer->bytes);
}

void buffer_add_real(Buffer *buffer, double value) {
    char text[48];
    for (int precision = 15; precision <= 17; precision++) {
        snprintf(text, sizeof text, "%.*g", precision, value);
        if (strtod(text, NULL) == value)
            break;
    }
    bool pointed = false;
    for (const char *at = text; *at; at++) {
        if (is_digit(*at) || strchr("+-einfa", *at)) {
            buffer_add_byte(buffer, *at);
        } else if (!pointed) {
            buffer_add_byte(buffer, '.');
            pointed = true;
        }
    }
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    if (length <= 0 || !buffer_reserve(buffer, (size_t)length))
        return;
    va_start(arguments, format);
    vsnprintf(buffer->bytes + buffer->length, (size_t)length + 1, format, arguments);
    va_end(arguments);
    buffer->length += (size_t)length;
}

const char *buffer_string(Buffer *buffer) {
    if (!buffer_reserve(buffer, 0))
        return "";
    buffer->bytes[buffer->length] = '\0';
    return buffer->bytes;
}

void buffer_free(Buffer *buffer) {
    free(buffer->bytes);
    *buffer = (Buffer){0};
}
