#include "source/folder/hardware_series.h"

#include "format/tuples.h"

bool is_counter_file_name(const char *name, int64_t *se) {
    return read_prefix(&name, "se") && read_decimal(&name, se) && *se <= MAX_SE && !strcmp(name, "_perfcounter.json");
}

static void read_sample(Json *json, CounterSamples *samples, int se) {
    enum { TIME, FIRST_VALUE, CU = FIRST_VALUE + COUNTERS_PER_BANK, BANK, WIDTH };
    CounterSample sample = {.se = (uint16_t)se};
    int column = 0;
    for (JsonList fields = json_array(json); json_element(json, &fields); column += column < WIDTH) {
        if (column == TIME)
            sample.time = (int64_t)json_unsigned(json, MAX_CYCLE);
        else if (column < CU)
            sample.values[column - FIRST_VALUE] = (uint32_t)json_unsigned(json, UINT32_MAX);
        else if (column < WIDTH)
            *(column == CU ? &sample.cu : &sample.bank) =
                (uint16_t)json_unsigned(json, column == CU ? MAX_CU : MAX_BANK);
        else
            json_skip(json);
    }
    if (column < WIDTH)
        json_fail(json, "a sample has %d columns instead of %d", column, WIDTH);
    else if (!vec_push(samples, sample))
        json_fail_memory(json);
}

bool counter_file_read(CounterSamples *samples, const char *path, int se, const Reading *reading) {
    Json storage, *json = &storage;
    json_open_whole(json, path, reading);
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (!json_text_is(json, "data"))
            json_skip(json);
        else
            for (JsonList rows = json_array(json); json_element(json, &rows);)
                read_sample(json, samples, se);
    }
    json_expect_end(json);
    return json_close(json);
}

bool other_simd_read(NeighbourIssues *issues, int64_t *cu, const char *path, const Reading *reading) {
    static const TupleShape shape = {3, {MAX_CYCLE, MAX_CYCLE, UINT32_MAX}};
    Json storage, *json = &storage;
    json_open_whole(json, path, reading);
    for (JsonList members = json_document(json); json_member(json, &members);) {
        if (json_text_is(json, "wgp")) {
            *cu = (int64_t)json_unsigned(json, MAX_CU);
        } else if (json_text_is(json, "instructions")) {
            TupleScan scan = tuples_open(json, &shape);
            Tuple rows[TUPLE_BLOCK];
            for (size_t count; (count = tuples_read(json, &scan, rows));)
                for (size_t i = 0; i < count; i++)
                    if (!vec_push(issues,
                                  (NeighbourIssue){(int64_t)rows[i][0], (int64_t)rows[i][1], (uint32_t)rows[i][2]}))
                        json_fail_memory(json);
        } else {
            json_skip(json);
        }
    }
    json_expect_end(json);
    return json_close(json);
}
