/* The part of json.h that opens files, moves the window over them, and reports faults. */
#include "format/json.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#include "base/number.h"
#include "format/vector.h"

/* A window this size stays in the level-2 cache between the kernel's copy and our scan. */
enum { READ_SIZE = 64 * 1024, LEAST_READ = 4096, LARGEST_SUBTREE = 64 * 1024 * 1024 };

static const char NOTHING[JSON_PADDING];

void window_free(void *opaque) {
    Window *window = opaque;
    buffer_free(&window->text);
    free(window->patterns);
    window->patterns = NULL;
}

static void stop(Json *json) {
    json->failed = json->exhausted = true;
    json->at = json->end = NOTHING;
}

void json_fail(Json *json, const char *format, ...) {
    if (json->failed)
        return;
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    int64_t offset = json_offset(json);
    error_set(json->err, SQTT_ERROR_FORMAT, "%s: byte %" PRId64 ": %s", json->path, offset, cause);
    json->err->offset = offset;
    stop(json);
}

void json_fail_memory(Json *json) {
    if (!json->failed)
        fail_memory(json->err);
    stop(json);
}

void json_fail_expecting(Json *json, const char *what) {
    if (json->failed)
        return;
    if (json_fill(json, 1))
        json_fail(json, "expected %s", what);
    else if (!json->failed)
        json_fail(json, json_offset(json) ? "the file is cut short: expected %s" : "the file is empty: expected %s",
                  what);
}

static void set_window(Json *json, size_t position) {
    Buffer *window = &json->window->text;
    memset(window->bytes + window->length, 0, JSON_PADDING);
    json->at = window->bytes + position;
    json->end = window->bytes + window->length;
}

static void refill(Json *json) {
    Buffer *window = &json->window->text;
    size_t position = (size_t)(json->at - window->bytes);
    size_t dropped = json->kept_offset < 0 ? position : (size_t)(json->kept_offset - json->window_offset);
    dropped -= min_size(dropped, JSON_LEAD);
    window->length -= dropped;
    memmove(window->bytes, window->bytes + dropped, window->length);
    json->window_offset += (int64_t)dropped;
    if (!buffer_reserve(window, READ_SIZE + JSON_PADDING)) {
        json_fail_memory(json);
        return;
    }
    int64_t offset = json->window_offset + (int64_t)window->length;
    size_t wanted =
        offset < json->wanted_end ? min_size(READ_SIZE, (size_t)(json->wanted_end - offset) + LEAST_READ) : READ_SIZE;
    ssize_t got;
    do
        got = pread(json->descriptor, window->bytes + window->length, wanted, offset);
    while (got < 0 && errno == EINTR);
    if (got < 0) {
        fail_errno(json->err, json->path, "read");
        stop(json);
        return;
    }
    window->length += (size_t)got;
    json->exhausted = !got || ((size_t)got < wanted && offset + got == json->size);
    set_window(json, position - dropped);
    if (!got && offset < json->size)
        json_fail(json, "the file shrank while it was read");
    else if (window->length > LARGEST_SUBTREE)
        json_fail(json, "a value is larger than %d MB", LARGEST_SUBTREE >> 20);
    else if (json->context && !context_proceed(json->context, json->err))
        stop(json);
    else if (json->context)
        context_progress(json->context, path_base_name(json->path), got);
}

bool json_fill(Json *json, size_t count) {
    while ((size_t)(json->end - json->at) < count && !json->exhausted)
        refill(json);
    return (size_t)(json->end - json->at) >= count;
}

static void start(Json *json, const char *path, Window *window, size_t size, sqtt_error *err) {
    *json = (Json){.window = window, .kept_offset = -1, .descriptor = -1, .path = path, .err = err};
    json->portable = !vector_supported();
    window->text.length = 0;
    window->text.failed = false;
    if (buffer_reserve(&window->text, size + JSON_PADDING))
        set_window(json, 0);
    else
        json_fail_memory(json);
}

static void skip_byte_order_mark(Json *json) {
    json_fill(json, 3);
    if (starts_with(json->at, "\xEF\xBB\xBF"))
        json->at += 3;
    else if (starts_with(json->at, "\xFF\xFE") || starts_with(json->at, "\xFE\xFF"))
        json_fail(json, "the file is UTF-16; save it as UTF-8");
}

static void open_file(Json *json, const Mount *mount, const KnownFile *known, int64_t from, int64_t to) {
    json->window_offset = from;
    json->wanted_end = to;
    if (!json->failed && (json->descriptor = open_sized(mount, json->path, known, &json->size, json->err)) < 0)
        stop(json);
    if (!from)
        skip_byte_order_mark(json);
}

void json_open_part(Json *json, const KnownFile *file, int64_t from, int64_t to, Window *window, sqtt_error *err) {
    start(json, file->path.string, window, READ_SIZE, err);
    open_file(json, file->mount, file, from, to);
}

void json_open_whole(Json *json, const char *path, const Reading *reading) {
    start(json, path, reading->window, READ_SIZE, reading->err);
    open_file(json, reading->mount, NULL, 0, INT64_MAX);
    json->context = reading->context;
}

void json_open_memory(Json *json, const char *name, const char *bytes, size_t length, Window *window, sqtt_error *err) {
    start(json, name, window, length, err);
    json->exhausted = true;
    if (json->failed)
        return;
    buffer_add(&window->text, bytes, length);
    set_window(json, 0);
    skip_byte_order_mark(json);
}

void json_expect_end(Json *json) {
    if (json_peek(json) != JSON_END)
        json_fail(json, "unexpected text after the end of the JSON value");
}

bool json_close(Json *json) {
    if (json->descriptor >= 0)
        close(json->descriptor);
    buffer_free(&json->text);
    return !json->failed;
}
