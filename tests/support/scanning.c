#include "scanning.h"

Scanned scan_text(Chars text, const TupleShape *shape, bool portable) {
    Scanned result = {0};
    Window window = {0};
    Json json;
    json_open_memory(&json, "test", text.start, chars_length(text), &window, &result.err);
    json.portable |= portable;
    if (shape) {
        TupleScan tuples = tuples_open(&json, shape);
        Tuple rows[TUPLE_BLOCK];
        for (size_t count; (count = tuples_read(&json, &tuples, rows));)
            for (size_t row = 0; row < count; row++)
                for (int column = 0; column < shape->width; column++)
                    if (!vec_push(&result.values, rows[row][column]))
                        abort();
    } else {
        json_skip(&json);
    }
    json_expect_end(&json);
    result.ok = json_close(&json);
    window_free(&window);
    return result;
}

static bool has_values(const cJSON *tree, int width, const Scanned *ours) {
    size_t at = 0;
    for (const cJSON *row = tree->child; row; row = row->next)
        for (int column = 0; column < width; column++, at++)
            if (at >= ours->values.count ||
                (double)ours->values.items[at] != cJSON_GetNumberValue(cJSON_GetArrayItem(row, column)))
                return false;
    return at == ours->values.count;
}

static const char *compare_on(Chars text, const TupleShape *shape, const cJSON *tree, int *accepted) {
    Scanned vector = scan_text(text, shape, false), portable = scan_text(text, shape, true);
    const char *fault = NULL;
    if (vector.ok != portable.ok || (!vector.ok && strcmp(vector.err.message, portable.err.message) != 0))
        fault = "the vector code has another verdict than the portable code";
    else if (vector.values.count != portable.values.count ||
             (vector.values.count &&
              memcmp(vector.values.items, portable.values.items, vector.values.count * sizeof(uint64_t)) != 0))
        fault = "the vector code reads other values than the portable code";
    else if (vector.ok && tree && shape && !has_values(tree, shape->width, &vector))
        fault = "cJSON reads other values";
    *accepted += vector.ok;
    vec_free(&vector.values);
    vec_free(&portable.values);
    return fault;
}

/* cJSON refuses half of a surrogate pair, and a number of more than 63 characters. */
static bool is_beyond_cjson(Chars text) {
    int run = 0;
    for (const char *at = text.start; at < text.end && run < 60; at++)
        run = *at && strchr("0123456789+-.eE", *at) ? run + 1 : 0;
    return run == 60 || chars_contain(text, "\\ud") || chars_contain(text, "\\uD") || chars_length(text) < 5;
}

/* cJSON also takes some things that JSON does not, such as 01, so only what we accept is held against it. */
const char *compare_scanners(Chars text, int *accepted) {
    static const TupleShape shapes[] = {
        {6, {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}},
        {6, {MAX_CYCLE, 1023, 15, 63, 1, UINT32_MAX}},
        {5, {99999999999, UINT32_MAX, MAX_CYCLE, 500, UINT32_MAX}},
        {2, {MAX_CYCLE, MAX_CYCLE}},
    };
    cJSON *tree = cJSON_ParseWithLength(text.start, chars_length(text));
    int valid = 0, ignored = 0;
    const char *fault = compare_on(text, NULL, tree, &valid);
    for (size_t i = 0; !fault && i < COUNT_OF(shapes); i++)
        fault = compare_on(text, &shapes[i], tree, !i && accepted ? accepted : &ignored);
    if (!fault && (valid ? !tree && !is_beyond_cjson(text) : ignored > 0))
        fault = "it was accepted, but is not JSON";
    cJSON_Delete(tree);
    return fault;
}
