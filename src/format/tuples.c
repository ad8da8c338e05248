#include "format/tuples.h"

#include "base/number.h"
#include "format/digits.h"
#include "format/row_patterns.h"
#include "format/vector.h"

/* The quick paths look no further than this past the start of a row. */
enum { LOOK_AHEAD = 1024 };
/* How many rows the portable code takes before the vector code has another try. */
enum { PORTABLE_TURN = 4 };

TupleScan tuples_open(Json *json, const TupleShape *shape) {
    JsonList list = json_array(json);
    bool any = json_element(json, &list);
    json_peek(json);
    return (TupleScan){.shape = shape, .stop_offset = INT64_MAX, .ended = !any};
}

void tuples_advance(Json *json, TupleScan *scan) {
    JsonList list = {.started = true};
    scan->ended = !json_element(json, &list);
    json_peek(json);
}

int tuples_read_one(Json *json, const TupleShape *shape, Tuple row, uint64_t *more, int count) {
    if (json_peek(json) != '[')
        json_fail_expecting(json, "a row of numbers");
    int column = 0, taken = 0;
    for (JsonList list = json_array(json); json_element(json, &list); column += column < shape->width) {
        if (column < shape->width)
            row[column] = json_unsigned(json, shape->most[column]);
        else if (taken < count && is_digit(json_peek(json)))
            more[taken++] = json_unsigned(json, UINT64_MAX);
        else
            json_skip(json);
    }
    if (column < shape->width)
        json_fail(json, "a row has %d numbers instead of %d", column, shape->width);
    return taken;
}

static inline const char *skip_blanks(const char *at) {
    if (LIKELY((unsigned char)*at > ' '))
        return at;
    for (;;) {
        at += *at == '\r';
        at += *at == '\n' || *at == '\t';
        uint64_t others = load_word(at) ^ EVERY_BYTE(' ');
        at += others ? __builtin_ctzll(others) / 8 : 8;
        if (!is_json_blank(*at))
            return at;
    }
}

/* Takes a row of exactly the shape's width that another row follows, with any indentation.
 * Gives the start of that next row, or NULL for anything else. The padding after the window stops it. */
static inline const char *read_row_quickly(const char *at, const TupleShape *shape, uint64_t *row) {
    if (*at != '[')
        return NULL;
    for (int column = 0; column < shape->width; column++) {
        at = skip_blanks(at + 1);
        unsigned length = count_digits(at);
        if (UNLIKELY(length == 8))
            length += count_digits(at + 8);
        if (!length || (*at == '0' && length > 1))
            return NULL;
        row[column] = digits_value(at, length);
        at = skip_blanks(at + length);
        if (*at != (column + 1 < shape->width ? ',' : ']') || row[column] > shape->most[column])
            return NULL;
    }
    if (at[1] != ',')
        return NULL;
    at = skip_blanks(at + 2);
    return *at == '[' ? at : NULL;
}

/* NULL for the portable code, which also stands in if memory is short. */
static RowPatterns *patterns_of(Json *json) {
    if (!json->portable && !json->window->patterns)
        json->portable = !(json->window->patterns = row_patterns_new());
    return json->portable ? NULL : json->window->patterns;
}

size_t tuples_read(Json *json, TupleScan *scan, Tuple *rows) {
    size_t count = 0;
    while (count < TUPLE_BLOCK && !scan->ended) {
        json_fill(json, LOOK_AHEAD);
        int64_t allowed = json->failed ? 0 : scan->stop_offset - json_offset(json);
        if (allowed <= 0)
            break;
        const char *limit = json->at + min_i64(allowed, json->end - json->at), *at = json->at;
        RowPatterns *patterns = at - json->window->text.bytes >= JSON_LEAD ? patterns_of(json) : NULL;
        if (patterns)
            count += vector_read_tuples(&(RowText){limit, json->end, patterns}, &at, scan->shape, rows + count,
                                        TUPLE_BLOCK - count);
        size_t most = at != json->at ? 0 : min_size(json->portable ? TUPLE_BLOCK : count + PORTABLE_TURN, TUPLE_BLOCK);
        for (const char *next; count < most && at < limit; at = next, count++)
            if (!(next = read_row_quickly(at, scan->shape, rows[count])))
                break;
        if (at != json->at) {
            json->at = at;
            continue;
        }
        tuples_read_one(json, scan->shape, rows[count], NULL, 0);
        count += !json->failed;
        tuples_advance(json, scan);
    }
    return count;
}
