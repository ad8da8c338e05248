/* The tuple scanner, with cJSON as its oracle. */
#include "testing.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "../support/scanning.h"
#include "source/folder/shaderdata.h"

static const TupleShape SHAPE = {6, {UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX}};

static void add_rows(Buffer *text, uint64_t *random, size_t count, const char *blank) {
    buffer_add_byte(text, '[');
    for (size_t row = 0; row < count; row++) {
        bool has_short_tail = next_random(random) % 4;
        for (int column = 0, width = next_random(random) % 16 ? 6 : 8; column < width; column++) {
            uint64_t value = next_random(random) >> (12 + next_random(random) % 52);
            buffer_format(text, "%s%s%" PRIu64,
                          column ? ","
                          : row  ? ",["
                                 : "[",
                          blank, has_short_tail && column > 1 ? value % (row % 3 ? 10 : 100000000) : value);
        }
        buffer_format(text, "%s]", blank);
    }
    buffer_add_byte(text, ']');
}

static bool agrees_with_cjson(const Buffer *text) {
    int accepted = 0;
    const char *fault = compare_scanners((Chars){text->bytes, text->bytes + text->length}, &accepted);
    assert_string_equal(fault ? fault : "", "");
    return accepted;
}

TEST(valid_rows_are_read_as_cjson_reads_them) {
    static const char *const blanks[] = {"", " ", "\r\n\t          ", "\n                                   "};
    uint64_t random = 1;
    for (size_t i = 0; i < 60; i++) {
        Buffer text = {0};
        add_rows(&text, &random, i * i, blanks[i % COUNT_OF(blanks)]);
        assert_true(agrees_with_cjson(&text));
        buffer_free(&text);
    }
}

TEST(damaged_rows_are_never_misread) {
    static const char alphabet[] = "0123456789,,,[[]] -.e\"x\n";
    uint64_t random = 2;
    int refused = 0, rounds = 30000;
    for (int i = 0; i < rounds; i++) {
        Buffer text = {0};
        /* Rows that repeat a layout are checked against its pattern, and not parsed. */
        buffer_add_string(&text, "                ");
        add_rows(&text, &random, 3, i % 4 ? "" : i % 8 ? " " : "\n      ");
        char *rows = strndup(text.bytes + 17, text.length - 18);
        text.length--;
        buffer_format(&text, ",%s,%s]", rows, rows);
        free(rows);
        for (int change = 0; change <= i % 2; change++)
            text.bytes[next_random(&random) % text.length] = alphabet[next_random(&random) % (sizeof alphabet - 1)];
        refused += !agrees_with_cjson(&text);
        buffer_free(&text);
    }
    assert_in_range(refused, rounds / 4, rounds - rounds / 10);
}

TEST(all_64_bits_are_exact_and_no_more_are_taken) {
    const char *text = "[[9007199254740993,18446744073709551615,0,0,0,0],[1,1,1,1,1,1]]";
    Scanned result = scan_text(chars_of_string(text), &SHAPE, false);
    assert_true(result.ok && result.values.items[0] == (UINT64_C(1) << 53) + 1 && result.values.items[1] == UINT64_MAX);
    vec_free(&result.values);

    static const char *const refused[] = {"18446744073709551616", "01", "-1", "1.5", "", "null"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        char row[128];
        snprintf(row, sizeof row, "[[1,%s,0,0,0,0],[1,1,1,1,1,1]]", refused[i]);
        result = scan_text(chars_of_string(row), &SHAPE, false);
        assert_false(result.ok);
        assert_in_range(result.err.offset, 4, 4 + strlen(refused[i]));
        vec_free(&result.values);
    }
}

TEST(a_file_reads_the_same_however_it_is_split_between_threads) {
    enum { COUNT = 400 };
    char path[] = "/tmp/sqttlua-scanner-XXXXXX";
    FILE *out = fdopen(mkstemp(path), "w");
    assert_non_null(out);
    /* Rows inside other members must not be taken for records. */
    fputs("{\"before\":[[9,9,0,0,0,0],[9,9,0,0,0,0]],\"records\":[", out);
    for (int i = 0; i < COUNT; i++)
        fprintf(out, i % 7 ? "%s[%d,%d,0,0,0,0]" : "%s[%d,%d,0,0,0,0,[[9,9,0,0,0,0],[]],\"[9\"]", i ? "," : "", i,
                3 * i);
    fputs("],\"after\":\"[9,9,0,0,0,0],[9,9,0,0,0,0],[9,9,0,0,0,0]\"}", out);
    ListedFile file = {.name = path + strlen("/tmp/"), .size = ftell(out)};
    const ListedFiles files = {.items = &file, .count = 1};
    fclose(out);

    for (int64_t piece_size = 5; piece_size < 2 * file.size; piece_size += 1 + piece_size / 8) {
        sqtt_error err;
        Tally tally = {0};
        RecordReader *reader = record_reader_open(&(RecordPlan){NULL, "/tmp", &files, 0, 3, false, piece_size}, &err);
        int64_t seen = 0;
        Step step;
        for (RecordRun run; (step = record_reader_next(reader, &run, &tally, &err)) == STEP_MORE;)
            for (size_t i = 0; i < run.count; i++, seen++)
                assert_true(run.records[i].time == seen && run.records[i].value == 3 * (uint64_t)seen);
        assert_int_equal(step, STEP_END);
        assert_int_equal(seen, COUNT);
        record_reader_close(reader);
    }
    unlink(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(valid_rows_are_read_as_cjson_reads_them),
        cmocka_unit_test(damaged_rows_are_never_misread),
        cmocka_unit_test(all_64_bits_are_exact_and_no_more_are_taken),
        cmocka_unit_test(a_file_reads_the_same_however_it_is_split_between_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
