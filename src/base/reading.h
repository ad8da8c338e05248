/* What every reader of a whole file is given. */
#pragma once

#include "base/context.h"
#include "base/diagnostics.h"
#include "base/number.h"
#include "format/json.h"

typedef struct {
    Context *context;
    Window *window;
    Tally *tally;
    sqtt_error *err;
} Reading;

/* Where a wave runs. The limits are far above any GPU's, and let a place pack into PLACE_BITS. */
enum { MAX_SE = 4095, MAX_CU = 1023, MAX_SIMD = 15, MAX_SLOT = 63, PLACE_BITS = 20 };

typedef uint32_t Place;

static inline Place place_of(uint64_t cu, uint64_t simd, uint64_t slot) {
    return (Place)(cu << 10 | simd << 6 | slot);
}

static inline int place_cu(Place place) {
    return (int)(place >> 10);
}

static inline int place_simd(Place place) {
    return (int)(place >> 6 & MAX_SIMD);
}

static inline int place_slot(Place place) {
    return (int)(place & MAX_SLOT);
}

static inline void json_open_whole(Json *json, const char *path, const Reading *reading) {
    json_open(json, path, reading->window, reading->err);
    json->context = reading->context;
}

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
