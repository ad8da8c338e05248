/* A streaming, validating JSON reader that holds only a window of the file and keeps integers exact.
 * The first fault is sticky: later calls do nothing, every loop ends, and json_close reports it. */
#pragma once

#include <cJSON.h>

#include "base/buffer.h"
#include "base/reading.h"

enum {
    JSON_END = -1,
    JSON_PADDING = 128, /* zero bytes after the window, so that wide loads need no bounds check */
    JSON_LEAD = 16,     /* bytes that a refill keeps before the position, for the same reason */
    JSON_MAX_DEPTH = 1000
};

typedef struct RowPatterns RowPatterns;

/* What a thread keeps from one file to the next. A zeroed one is ready. */
struct Window {
    Buffer text;
    RowPatterns *patterns;
};

/* Takes a Window. */
void window_free(void *opaque);

typedef struct {
    const char *at, *end;
    Window *window;
    int64_t window_offset; /* of the window's first byte, in the file */
    int64_t kept_offset;   /* refills keep the bytes from here on, unless it is negative */
    int64_t size;          /* when it was opened */
    int64_t wanted_end;    /* reads go little further than this, unless they must */
    int descriptor;
    bool exhausted, failed;
    bool portable; /* set to bypass the vector code */
    Buffer text;   /* the last key or string, decoded and ended by a NUL */
    const char *path;
    Context *context; /* if set, it is told of progress and can interrupt */
    sqtt_error *err;
} Json;

/* The state of one walk over an array or object. */
typedef struct {
    bool started, ended;
} JsonList;

/* Opening can fail like any other step, so json_close is always needed. */
void json_open_whole(Json *json, const char *path, const Reading *reading);
/* For a reader that expects to need only the bytes from `from` to `to`. */
void json_open_part(Json *json, const KnownFile *file, int64_t from, int64_t to, Window *window, sqtt_error *err);
void json_open_memory(Json *json, const char *name, const char *bytes, size_t length, Window *window, sqtt_error *err);
/* Requires that nothing but white space remains. */
void json_expect_end(Json *json);
/* True if there was no fault. */
bool json_close(Json *json);

void json_fail(Json *json, const char *format, ...) PRINTF_LIKE(2);
void json_fail_memory(Json *json);
/* Reports that the next byte is not `what`. */
void json_fail_expecting(Json *json, const char *what);

static inline int64_t json_offset(const Json *json) {
    return json->window_offset + (json->at - json->window->text.bytes);
}

/* Tries to have `count` bytes in the window, and says whether it does. */
bool json_fill(Json *json, size_t count);
static inline bool is_json_blank(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

int json_peek_slowly(Json *json);

/* The next byte that is not white space, or JSON_END. */
static inline int json_peek(Json *json) {
    return (unsigned char)*json->at > ' ' ? (unsigned char)*json->at : json_peek_slowly(json);
}

/* rocprofv3 writes an empty collection as null, so both take null for empty. */
JsonList json_array(Json *json);
JsonList json_object(Json *json);
/* Moves to the next element; false after the last. */
bool json_element(Json *json, JsonList *list);
/* Moves to the next member's value, leaving its key in `text`. */
bool json_member(Json *json, JsonList *list);

static inline bool json_text_is(const Json *json, const char *text) {
    return json->text.length == strlen(text) && !memcmp(json->text.bytes, text, json->text.length);
}

/* Takes a null if one comes next. */
bool json_null(Json *json);
bool json_boolean(Json *json);
/* A whole number from 0 to `most`. */
uint64_t json_unsigned(Json *json, uint64_t most);
/* These leave the string, or the number's spelling, in `text`. */
bool json_string(Json *json);
bool json_number(Json *json);
/* Validates and discards one value. */
void json_skip(Json *json);
/* Parses one small value with cJSON. The caller deletes it; NULL after a fault. */
cJSON *json_subtree(Json *json);

/* A cJSON number that is a whole number from 0 to 2^53. */
bool cjson_count(const cJSON *item, int64_t *value);

/* Reads a string, or a null as empty text. NULL after a fault. */
static inline const Text *json_interned(Json *json, Context *context) {
    if (json_null(json))
        json->text.length = 0;
    else if (!json_string(json))
        return NULL;
    const Text *text = intern_buffer(context, &json->text);
    if (!text)
        json_fail_memory(json);
    return text;
}

/* Takes the key just read as a number from 0 to `most`. */
static inline int64_t json_key_number(Json *json, int64_t most) {
    int64_t value = 0;
    if (!parse_decimal(json->text.bytes, &value) || value > most)
        json_fail(json, "expected a key that is a number from 0 to %lld", (long long)most);
    return value;
}

/* Opens the top-level object, which unlike an inner one may not be null. */
static inline JsonList json_document(Json *json) {
    if (json_peek(json) != '{')
        json_fail_expecting(json, "a JSON object");
    return json_object(json);
}
