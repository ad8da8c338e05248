#include "source/folder/realtime_file.h"

#include "format/tuples.h"

enum { USUAL_FREQUENCY = 100000000 };

static const TupleShape PAIR_SHAPE = {2, {MAX_CYCLE, MAX_CYCLE}};

static void read_pairs(Json *json, Realtime *realtime, int64_t se) {
    TupleScan scan = tuples_open(json, &PAIR_SHAPE);
    Tuple rows[TUPLE_BLOCK];
    for (size_t count; (count = tuples_read(json, &scan, rows));)
        for (size_t i = 0; i < count; i++)
            if (!vec_push(&realtime->pairs, (ClockPair){se, (int64_t)rows[i][0], (int64_t)rows[i][1]}))
                json_fail_memory(json);
}

static int by_engine_and_cycle(const void *left, const void *right) {
    const ClockPair *a = left, *b = right;
    return a->se != b->se         ? compare_i64(a->se, b->se)
           : a->cycle != b->cycle ? compare_i64(a->cycle, b->cycle)
                                  : compare_i64(a->ticks, b->ticks);
}

/* A pair on which either clock stands still or runs backwards gives no rate. */
static void keep_rising_pairs(Realtime *realtime) {
    vec_sort(&realtime->pairs, by_engine_and_cycle);
    size_t kept = 0;
    for (size_t i = 0; i < realtime->pairs.count; i++) {
        ClockPair pair = realtime->pairs.items[i];
        const ClockPair *last = kept ? &realtime->pairs.items[kept - 1] : NULL;
        if (!last || last->se != pair.se || (pair.cycle > last->cycle && pair.ticks > last->ticks))
            realtime->pairs.items[kept++] = pair;
    }
    realtime->pairs.count = kept;
}

bool realtime_read(Realtime *realtime, const char *path, const Reading *reading) {
    Json storage, *json = &storage;
    json_open_whole(json, path, reading);
    for (JsonList members = json_document(json); json_member(json, &members);) {
        const char *key = json->text.bytes;
        int64_t se;
        if (read_prefix(&key, "SE") && parse_decimal(key, &se)) {
            read_pairs(json, realtime, se);
        } else if (json_text_is(json, "metadata")) {
            cJSON *metadata = json_subtree(json);
            cjson_count(cJSON_GetObjectItemCaseSensitive(metadata, "frequency"), &realtime->frequency);
            cJSON_Delete(metadata);
        } else {
            json_skip(json);
        }
    }
    json_expect_end(json);
    keep_rising_pairs(realtime);
    if (!realtime->frequency) {
        realtime->frequency = USUAL_FREQUENCY;
        if (realtime->pairs.count)
            tally_add(reading->tally, DIAGNOSTIC_ASSUMED_FREQUENCY, "%s", path);
    }
    return json_close(json);
}
