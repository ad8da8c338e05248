/* Sessions, reports and Arrow streams through the public C API. The captures are synthetic. */
#include "testing.h"

#include <pthread.h>
#include <string.h>

#include "sqtt/sqtt.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* The example has 32 waves on each of two engines, and each of the 32 that are traced runs 186 instructions. */
enum { WAVES = 64, INSTRUCTIONS = 32 * 186 };

static sqtt_error err;

/* Takes the rows. -1 on failure. */
static int64_t count_of(sqtt_rows *rows) {
    int64_t count = -1;
    if (rows)
        sqtt_rows_count(rows, &count, &err);
    sqtt_rows_close(rows);
    return count;
}

/* Takes the rows. */
static int64_t first_of(sqtt_rows *rows, const char *column) {
    int64_t value = -1;
    assert_true(rows && sqtt_rows_next(rows, &err));
    sqtt_rows_integer(rows, sqtt_rows_column(rows, column), &value);
    sqtt_rows_close(rows);
    return value;
}

TEST(a_table_takes_options_filters_and_columns) {
    sqtt_session *session = sqtt_session_new();
    sqtt_capture *capture = sqtt_session_open(session, LIST(EXAMPLE, "examples/host/trace.atp"), LIST("se=1"), &err);
    sqtt_session_close(session);
    for (size_t i = 0; sqtt_table_name(i); i++)
        assert_true(count_of(sqtt_capture_query(capture, sqtt_table_name(i), NULL, &err)) >= 0);
    assert_true(count_of(sqtt_capture_query(capture, "commands", NULL, &err)) > 0);

    const char *request = "{\"where\": {\"simd\": [0, 1], \"cu\": {\"max\": 0}}, \"columns\": [\"simd\", \"se\"]}";
    sqtt_rows *rows = sqtt_capture_query(capture, "waves", request, &err);
    assert_int_equal(sqtt_rows_column_count(rows), 2);
    assert_int_equal(count_of(sqtt_rows_head(rows, 3, &err)), 3);
    assert_int_equal(count_of(sqtt_rows_head(rows, WAVES, &err)), WAVES / 2 / 2 / 2);
    assert_int_equal(first_of(rows, "se"), 1);
    assert_int_equal(first_of(sqtt_capture_query(capture, "occupancy", NULL, &err), "cu"), -1);
    assert_int_equal(first_of(sqtt_capture_query(capture, "occupancy", "{\"options\": {\"per\": \"cu\"}}", &err), "cu"),
                     0);

    rows = sqtt_capture_sql(capture, "SELECT count(*) + ? AS n FROM waves", "[4611686018427387904]", &err);
    assert_int_equal(first_of(rows, "n"), (INT64_C(1) << 62) + WAVES / 2);
    sqtt_capture_close(capture);
}

TEST(each_kind_of_failure_has_its_status) {
    sqtt_capture *capture = sqtt_capture_open(EXAMPLE, NULL, &err);
    for (const char *const *request = LIST("{", "7", "{\"colums\": []}", "{\"columns\": [\"x\"]}"); *request;
         request++) {
        assert_null(sqtt_capture_query(capture, "waves", *request, &err));
        assert_int_equal(err.status, SQTT_ERROR_ARGUMENT);
    }
    assert_null(sqtt_capture_query(capture, "close", NULL, &err));
    assert_null(sqtt_capture_run(capture, "advise", LIST("fail_on=nothing"), &err));
    assert_int_equal(err.status, SQTT_ERROR_ARGUMENT);
    assert_null(sqtt_capture_run(capture, "dispatches", NULL, &err));
    assert_int_equal(err.status, SQTT_ERROR_FAILED);
    assert_null(sqtt_capture_run(capture, "tests/lua/plot_spec.lua", NULL, &err));
    assert_int_equal(err.status, SQTT_ERROR_SCRIPT);
    assert_non_null(strstr(err.message, "plot_spec.lua:"));
    assert_int_equal(count_of(sqtt_capture_query(capture, "waves", NULL, &err)), WAVES);
    sqtt_capture_close(capture);
}

TEST(a_report_gives_its_tables_its_verdict_and_its_text) {
    sqtt_capture *capture = sqtt_capture_open(EXAMPLE, LIST("se=0"), &err);
    sqtt_result *waves = sqtt_capture_run(capture, "waves", LIST("cu=1", "sort=-slot"), &err);
    sqtt_result *gated = sqtt_capture_run(capture, "advise", LIST("fail_on=lds-wait"), &err);
    sqtt_result *stacks = sqtt_capture_run(capture, "folded", LIST("by=code-object", "metric=hits"), &err);
    sqtt_capture_close(capture);
    assert_null(sqtt_result_failure(waves));
    assert_int_equal(count_of(sqtt_result_rows(waves, "rows", &err)), WAVES / 4);
    assert_int_equal(first_of(sqtt_result_rows(waves, "rows", &err), "slot"), 1);
    assert_int_equal(first_of(sqtt_result_rows(waves, "summary", &err), "instructions"), INSTRUCTIONS / 2);
    assert_non_null(strstr(sqtt_result_write(waves, "csv", NULL, &err), "domain,se,cu"));
    assert_int_equal(*sqtt_result_write(waves, "json", NULL, &err), '{');
    assert_non_null(strstr(sqtt_result_failure(gated), "lds-wait is at"));
    assert_null(sqtt_result_table_name(stacks, 0));
    assert_non_null(strstr(sqtt_result_write(stacks, "text", NULL, &err), "int) 2976\n"));
    sqtt_result_close(waves);
    sqtt_result_close(gated);
    sqtt_result_close(stacks);

    sqtt_session *session = sqtt_session_new();
    sqtt_result *diff = sqtt_session_run(session, "diff", LIST(EXAMPLE, EXAMPLE), LIST("se=1", "per=wave"), &err);
    assert_int_equal(first_of(sqtt_result_rows(diff, "summary", &err), "after_waves"), WAVES / 2);
    sqtt_result_close(diff);
    sqtt_session_close(session);
}

static void stop_at_once(void *session, const char *name, int64_t bytes) {
    (void)name, (void)bytes;
    sqtt_session_interrupt(session);
}

TEST(progress_can_interrupt_and_the_capture_is_then_whole) {
    sqtt_session *session = sqtt_session_new();
    sqtt_capture *capture = sqtt_session_open(session, LIST(EXAMPLE), NULL, &err);
    sqtt_session_set_progress(session, stop_at_once, session);
    assert_null(sqtt_capture_run(capture, "summary", NULL, &err));
    assert_int_equal(err.status, SQTT_ERROR_INTERRUPTED);
    sqtt_session_set_progress(session, NULL, NULL);
    assert_null(sqtt_capture_query(capture, "waves", NULL, &err));
    sqtt_session_resume(session);
    assert_int_equal(count_of(sqtt_capture_query(capture, "instructions", NULL, &err)), INSTRUCTIONS);
    assert_string_equal(sqtt_session_messages(session, &err), "");
    sqtt_capture_close(capture);
    sqtt_session_close(session);
}

static void *count_stream(void *given) {
    struct ArrowArrayStream *stream = given;
    intptr_t count = 0;
    for (struct ArrowArray array; !stream->get_next(stream, &array) && array.release; array.release(&array))
        count += array.length;
    stream->release(stream);
    return (void *)count;
}

TEST(streams_of_one_capture_are_read_on_two_threads) {
    sqtt_capture *capture = sqtt_capture_open(EXAMPLE, NULL, &err);
    sqtt_rows *rows = sqtt_capture_rows(capture, "instructions", &err);
    struct ArrowArrayStream streams[2];
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        assert_true(sqtt_rows_to_arrow(rows, &streams[i], &err));
        pthread_create(&threads[i], NULL, count_stream, &streams[i]);
    }
    sqtt_rows_close(rows);
    sqtt_capture_close(capture);
    for (int i = 0; i < 2; i++) {
        void *count;
        pthread_join(threads[i], &count);
        assert_int_equal((intptr_t)count, INSTRUCTIONS);
    }
}

TEST(a_stream_has_nulls_and_distinct_valid_text) {
    sqtt_capture *capture = sqtt_capture_open(EXAMPLE, NULL, &err);
    const char *query = "SELECT 7 AS n, CAST(x'61ff' AS TEXT) AS t UNION ALL SELECT NULL, CAST(x'61fe' AS TEXT)";
    sqtt_rows *rows = sqtt_capture_sql(capture, query, NULL, &err);
    struct ArrowArrayStream stream;
    struct ArrowSchema schema;
    struct ArrowArray array;
    assert_true(sqtt_rows_to_arrow(rows, &stream, &err));
    assert_int_equal(stream.get_schema(&stream, &schema) | stream.get_next(&stream, &array), 0);
    stream.release(&stream);
    sqtt_rows_close(rows);
    sqtt_capture_close(capture);

    assert_string_equal(schema.children[0]->format, "l");
    assert_string_equal(schema.children[1]->name, "t");
    const struct ArrowArray *numbers = array.children[0], *dictionary = array.children[1]->dictionary;
    assert_int_equal(numbers->null_count, 1);
    assert_int_equal(*(const uint8_t *)numbers->buffers[0] & 3, 1);
    assert_int_equal(*(const int64_t *)numbers->buffers[1], 7);
    assert_int_equal(dictionary->length, 1);
    assert_memory_equal(dictionary->buffers[2], "a\xEF\xBF\xBD", 4);
    schema.release(&schema);
    array.release(&array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_takes_options_filters_and_columns),
        cmocka_unit_test(each_kind_of_failure_has_its_status),
        cmocka_unit_test(a_report_gives_its_tables_its_verdict_and_its_text),
        cmocka_unit_test(progress_can_interrupt_and_the_capture_is_then_whole),
        cmocka_unit_test(streams_of_one_capture_are_read_on_two_threads),
        cmocka_unit_test(a_stream_has_nulls_and_distinct_valid_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
