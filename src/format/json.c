#include "format/json.h"

#include <errno.h>
#include <inttypes.h>

#include "base/escape.h"
#include "base/number.h"
#include "format/vector.h"

enum { LONGEST_STRING = 16 * 1024 * 1024 };
/* cJSON takes 80 bytes for each. */
enum { MOST_SUBTREE_VALUES = 1 << 21 };

int json_peek_slowly(Json *json) {
    while (json_fill(json, 1)) {
        const char *at = json->at;
        while (is_json_blank(*at))
            at++;
        json->at = at;
        if (at < json->end)
            return (unsigned char)*at;
    }
    return JSON_END;
}

static bool take(Json *json, int byte) {
    bool found = json_peek(json) == byte;
    json->at += found;
    return found;
}

static bool take_word(Json *json, const char *word) {
    if (json_peek(json) != word[0])
        return false;
    json_fill(json, strlen(word));
    if (read_prefix(&json->at, word))
        return true;
    while (*json->at == *word++)
        json->at++;
    json_fail_expecting(json, "null, true or false");
    return false;
}

bool json_null(Json *json) {
    return take_word(json, "null");
}

bool json_boolean(Json *json) {
    if (take_word(json, "true"))
        return true;
    if (!take_word(json, "false"))
        json_fail_expecting(json, "true or false");
    return false;
}

static JsonList open_list(Json *json, int bracket, const char *what) {
    if (take(json, bracket))
        return (JsonList){0};
    if (!json_null(json))
        json_fail_expecting(json, what);
    return (JsonList){.ended = true};
}

JsonList json_array(Json *json) {
    return open_list(json, '[', "an array");
}

JsonList json_object(Json *json) {
    return open_list(json, '{', "an object");
}

static bool advance(Json *json, JsonList *list, int bracket, const char *what) {
    if (list->ended || take(json, bracket)) {
        list->ended = true;
        return false;
    }
    if (list->started && !take(json, ','))
        json_fail_expecting(json, what);
    list->started = true;
    return !json->failed;
}

bool json_element(Json *json, JsonList *list) {
    return advance(json, list, ']', "',' or ']'");
}

bool json_member(Json *json, JsonList *list) {
    if (advance(json, list, '}', "',' or '}'") && json_string(json) && !take(json, ':'))
        json_fail_expecting(json, "':'");
    return !json->failed && !list->ended;
}

uint64_t json_unsigned(Json *json, uint64_t most) {
    enum { LONGEST = 20 };
    json_peek(json);
    json_fill(json, LONGEST + 2);
    const char *at = json->at;
    uint64_t value = 0;
    bool overflowed = false;
    for (; is_digit(*at); at++)
        overflowed |= __builtin_mul_overflow(value, 10, &value) || __builtin_add_overflow(value, *at - '0', &value);
    if (at == json->at)
        json_fail_expecting(json, *at == '-' ? "a number that is not negative" : "a whole number");
    else if (*json->at == '0' && at - json->at > 1)
        json_fail(json, "a number starts with a needless 0");
    else if (*at == '.' || *at == 'e' || *at == 'E')
        json_fail(json, "expected a whole number; a tool that rewrote the file may have rounded it");
    else if (overflowed || value > most)
        json_fail(json, "a number is above %" PRIu64 ", the most that its field can hold", most);
    else
        json->at = at;
    return json->failed ? 0 : value;
}

static bool read_hex4(const char *at, uint32_t *value) {
    *value = 0;
    for (int i = 0; i < 4; i++) {
        int letter = at[i] | 0x20;
        if (!is_digit(at[i]) && (letter < 'a' || letter > 'f'))
            return false;
        *value = *value << 4 | (uint32_t)(is_digit(at[i]) ? at[i] - '0' : letter - 'a' + 10);
    }
    return true;
}

static void read_escape(Json *json) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    json_fill(json, 12);
    const char *at = json->at, *letter = at[1] ? strchr(letters, at[1]) : NULL;
    uint32_t point, low;
    if (letter) {
        buffer_add_byte(&json->text, meanings[letter - letters]);
        json->at += 2;
    } else if (at[1] != 'u' || !read_hex4(at + 2, &point)) {
        json_fail_expecting(json, "a valid escape");
    } else if (point >> 10 == 0x36 && starts_with(at + 6, "\\u") && read_hex4(at + 8, &low) && low >> 10 == 0x37) {
        utf8_add(&json->text, 0x10000 + ((point & 0x3FF) << 10 | (low & 0x3FF)));
        json->at += 12;
    } else {
        utf8_add(&json->text, point >> 11 == 0x1B ? 0xFFFD : point);
        json->at += 6;
    }
}

static bool finish_text(Json *json) {
    buffer_string(&json->text);
    if (json->text.failed)
        json_fail_memory(json);
    return !json->failed;
}

bool json_string(Json *json) {
    json->text.length = 0;
    if (!take(json, '"'))
        json_fail_expecting(json, "a string");
    while (!json->failed) {
        const char *at = json->at;
        while ((unsigned char)*at >= ' ' && *at != '"' && *at != '\\')
            at++;
        buffer_add(&json->text, json->at, (size_t)(at - json->at));
        json->at = at;
        if (json->text.length > LONGEST_STRING) {
            json_fail(json, "a string is longer than %d MB", LONGEST_STRING >> 20);
        } else if (*at == '"') {
            json->at++;
            break;
        } else if (*at == '\\') {
            read_escape(json);
        } else if (at < json->end || !json_fill(json, 1)) {
            json_fail_expecting(json, "the end of a string");
        }
    }
    return finish_text(json);
}

/* Copies the next byte to `text` if it is one of `choices`. */
static bool copy_one_of(Json *json, const char *choices) {
    bool found = json_fill(json, 1) && *json->at && strchr(choices, *json->at);
    if (found)
        buffer_add_byte(&json->text, *json->at++);
    return found;
}

static void copy_digits(Json *json, const char *what) {
    size_t before = json->text.length;
    while (json_fill(json, 1) && is_digit(*json->at) && json->text.length < LONGEST_STRING)
        buffer_add_byte(&json->text, *json->at++);
    if (json->text.length == before && finish_text(json))
        json_fail_expecting(json, what);
}

bool json_number(Json *json) {
    json->text.length = 0;
    json_peek(json);
    copy_one_of(json, "-");
    if (!copy_one_of(json, "0"))
        copy_digits(json, "a value");
    if (copy_one_of(json, "."))
        copy_digits(json, "a digit");
    if (copy_one_of(json, "eE")) {
        copy_one_of(json, "+-");
        copy_digits(json, "a digit");
    }
    return finish_text(json);
}

static void skip_value(Json *json, int depth);

/* Goes on through an array that the vector code left `open` levels deep, just before an element. */
static void skip_open_arrays(Json *json, int depth, int open) {
    for (bool first = true; open && !json->failed; open--, first = false) {
        JsonList list = {.started = true};
        if (first)
            skip_value(json, depth + open);
        while (json_element(json, &list))
            skip_value(json, depth + open);
    }
}

static void skip_array(Json *json, int depth) {
    int open = 0;
    for (bool moved = !json->portable; moved;) {
        json_fill(json, 4096);
        const char *before = json->at;
        json->at = vector_skip_arrays(json->at, json->end, &open, JSON_MAX_DEPTH - depth);
        moved = json->at != before && open;
        if (json->at != before && !open)
            return;
    }
    if (open) {
        skip_open_arrays(json, depth, open);
        return;
    }
    for (JsonList list = json_array(json); json_element(json, &list);)
        skip_value(json, depth + 1);
}

static void skip_value(Json *json, int depth) {
    int next = json_peek(json);
    if ((next == '[' || next == '{') && depth >= JSON_MAX_DEPTH) {
        json_fail(json, "values are nested more than %d deep", JSON_MAX_DEPTH);
    } else if (next == '[') {
        skip_array(json, depth);
    } else if (next == '{') {
        for (JsonList list = json_object(json); json_member(json, &list);)
            skip_value(json, depth + 1);
    } else if (next == '"') {
        json_string(json);
    } else if (next == 't' || next == 'f') {
        json_boolean(json);
    } else if (!json_null(json)) {
        json_number(json);
    }
}

void json_skip(Json *json) {
    skip_value(json, 0);
}

cJSON *json_subtree(Json *json) {
    json_peek(json);
    if (json->failed)
        return NULL;
    int64_t first = json->kept_offset = json_offset(json);
    json_skip(json);
    json->kept_offset = -1;
    if (json->failed)
        return NULL;
    size_t length = (size_t)(json_offset(json) - first);
    size_t commas = 0;
    for (const char *at = json->at - length; length > MOST_SUBTREE_VALUES && at < json->at; at++)
        commas += *at == ',' || *at == '[' || *at == '{';
    if (commas > MOST_SUBTREE_VALUES) {
        json_fail(json, "the part that ends here has more than %d values", MOST_SUBTREE_VALUES);
        return NULL;
    }
    errno = 0;
    cJSON *tree = cJSON_ParseWithLength(json->at - length, length);
    if (!tree && errno == ENOMEM)
        json_fail_memory(json);
    else if (!tree)
        json_fail(json, "the value that ends here is not valid Unicode");
    return tree;
}

bool cjson_count(const cJSON *item, int64_t *value) {
    if (!cJSON_IsNumber(item) || !(item->valuedouble >= 0 && item->valuedouble < 0x1p53))
        return false;
    *value = (int64_t)item->valuedouble;
    return (double)*value == item->valuedouble;
}
