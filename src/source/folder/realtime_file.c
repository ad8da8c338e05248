#include "source/folder/realtime_file.h"

#include "format/tuples.h"

static const TupleShape PAIR_SHAPE = {2, {MAX_CYCLE, MAX_CYCLE}};

static void read_pairs(Json *json, Realtime *realtime, int64_t se) {
    TupleScan scan = tuples_open(json, &PAIR_SHAPE);
    Tuple rows[TUPLE_BLOCK];
    for (size_t count; (count = tuples_read(json, &scan, rows));)
        for (size_t i = 0; i < count; i++)
            if (!vec_push(&realtime->pairs, (ClockPair){se, (int64_t)rows[i][0], (int64_t)rows[i][1]}))
                json_fail_memory(json);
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
    realtime_finish(realtime, path, reading->tally);
    return json_close(json);
}
