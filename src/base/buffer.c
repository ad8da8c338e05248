#include "base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"

void buffer_add_integer(Buffer *buffer, int64_t value) {
    enum { WIDEST = 20 };
    char digits[2 * WIDEST] = {0};
    char *at = digits + WIDEST;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--at = '-';
    if (buffer_reserve(buffer, WIDEST)) {
        memcpy(buffer->bytes + buffer->length, at, WIDEST); /* a fixed size copies faster */
        buffer->length += (size_t)(digits + WIDEST - at);
    }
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
