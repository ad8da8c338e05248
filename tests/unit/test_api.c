/* The public C API. */
#include "testing.h"

#include <lauxlib.h>
#include <pthread.h>
#include <string.h>

#include "sqtt/sqtt.h"

#define NESTED "tests/data/markers/nested"

typedef struct {
    char text[4096];
} Captured;

static bool append(void *data, const char *bytes, size_t length) {
    Captured *captured = data;
    size_t room = sizeof captured->text - strlen(captured->text) - 1;
    strncat(captured->text, bytes, length < room ? length : room);
    return true;
}

typedef struct {
    sqtt_host *host;
    Captured results, messages;
} Hosted;

static void start(Hosted *hosted) {
    *hosted = (Hosted){.host = sqtt_host_new()};
    sqtt_host_set_sink(hosted->host, SQTT_RESULTS, append, &hosted->results);
    sqtt_host_set_sink(hosted->host, SQTT_MESSAGES, append, &hosted->messages);
}

static int run(Hosted *hosted, const char *code) {
    hosted->results.text[0] = hosted->messages.text[0] = '\0';
    return sqtt_host_run(hosted->host, 3, (const char *[]){"-e", code, NESTED});
}

/* -1 on failure. */
static int64_t sum_of(sqtt_rows *rows, const char *column) {
    sqtt_error err = {.status = SQTT_ERROR_IO};
    int64_t sum = 0, value;
    while (rows && sqtt_rows_next(rows, &err))
        sum += sqtt_rows_integer(rows, sqtt_rows_column(rows, column), &value) ? value : 0;
    sqtt_rows_close(rows);
    return err.status == SQTT_OK ? sum : -1;
}

TEST(rows_outlive_their_capture_and_tell_missing_from_zero) {
    sqtt_error err;
    sqtt_capture *capture = sqtt_capture_open(NESTED, (const char *[]){"no_demangle", "se=0", "se=1", NULL}, &err);
    sqtt_rows *waves = sqtt_capture_rows(capture, "waves", &err);
    assert_int_equal(sum_of(sqtt_capture_stacks(capture, (const char *[]){"by=markers", NULL}, &err), "self"), 300);
    sqtt_capture_close(capture);

    int64_t value = -1;
    assert_false(sqtt_rows_integer(waves, sqtt_rows_column(waves, "se"), &value));
    assert_true(sqtt_rows_next(waves, &err));
    assert_true(sqtt_rows_integer(waves, sqtt_rows_column(waves, "se"), &value) && value == 0);
    assert_false(sqtt_rows_integer(waves, sqtt_rows_column(waves, "latency"), &value));
    assert_false(sqtt_rows_integer(waves, sqtt_rows_column(waves, "kernel"), &value));
    assert_false(sqtt_rows_integer(waves, sqtt_rows_column(waves, "nothing"), &value));
    assert_string_equal(sqtt_rows_text(waves, sqtt_rows_column(waves, "kernel"), NULL), "_Z4gemmPfi");
    sqtt_rows_close(waves);
}

TEST(failures_say_what_kind_they_are) {
    sqtt_error err;
    assert_null(sqtt_capture_open("no/such", NULL, &err));
    assert_int_equal(err.status, SQTT_ERROR_IO);
    assert_null(sqtt_capture_open(NESTED, (const char *[]){"cu=x", NULL}, &err));
    assert_int_equal(err.status, SQTT_ERROR_ARGUMENT);
    assert_null(sqtt_capture_open("include", NULL, &err));
    assert_int_equal(err.status, SQTT_ERROR_NO_DATA);
}

static void *work_alone(void *all_right) {
    bool ok = true;
    for (int i = 0; ok && i < 20; i++) {
        sqtt_error err;
        sqtt_capture *capture = sqtt_capture_open(EXAMPLE, NULL, &err);
        int64_t from_code = sum_of(sqtt_capture_rows(capture, "code", &err), "cycles");
        ok = from_code > 0 && sum_of(sqtt_capture_rows(capture, "instructions", &err), "cycles") == from_code;
        sqtt_capture_close(capture);
        Hosted hosted;
        start(&hosted);
        ok = ok && !run(&hosted, "capture:stacks():total()") && !strcmp(hosted.results.text, "300\n");
        sqtt_host_free(hosted.host);
    }
    *(bool *)all_right = ok;
    return NULL;
}

TEST(two_threads_do_not_disturb_each_other) {
    bool ok[2] = {false, false};
    pthread_t other;
    assert_int_equal(pthread_create(&other, NULL, work_alone, &ok[0]), 0);
    work_alone(&ok[1]);
    pthread_join(other, NULL);
    assert_true(ok[0] && ok[1]);
}

static int count_call(lua_State *L) {
    lua_pushinteger(L, ++*(int *)lua_touserdata(L, lua_upvalueindex(1)));
    return 1;
}

TEST(a_host_sends_everything_to_its_sinks_and_never_exits) {
    Hosted hosted;
    sqtt_error err;
    int calls = 0;
    start(&hosted);
    assert_true(sqtt_host_register(hosted.host, "count_call", count_call, &calls, &err));
    assert_int_equal(run(&hosted, "print(count_call()) io.stderr:write 'e' warn '@on' warn 'w' os.exit(3)"), 3);
    assert_string_equal(hosted.results.text, "1\n");
    assert_string_equal(hosted.messages.text, "esqttlua: warning: w\n");
    assert_int_equal(run(&hosted, "io.stdout:close() io.stderr:close() error 'x'"), SQTT_EXIT_ERROR);
    assert_int_equal(run(&hosted, "count_call()"), SQTT_EXIT_DONE);
    assert_string_equal(hosted.results.text, "2\n");
    sqtt_host_free(hosted.host);
}

static void expect_stopped(Hosted *hosted, const char *code, const char *cause) {
    assert_int_equal(run(hosted, code), SQTT_EXIT_ERROR);
    assert_non_null(strstr(hosted->messages.text, cause));
    assert_string_equal(hosted->results.text, "");
    assert_int_equal(run(hosted, "#capture:waves()"), SQTT_EXIT_DONE);
}

TEST(caps_stop_a_script_and_leave_the_host_usable) {
    Hosted hosted;
    start(&hosted);
    sqtt_host_limit_memory(hosted.host, 8 << 20);
    expect_stopped(&hosted, "local t = {} for i = 1, 1e9 do t[i] = {} end", "not enough memory");
    expect_stopped(&hosted, "local t = sqtt.table { { a = 1 } } while true do t = t:concat(t) end",
                   "not enough memory");
    expect_stopped(&hosted, "local p = sqtt.profile() for i = 1, 1e9 do p:add('f' .. i, 1) end", "not enough memory");
    sqtt_host_limit_instructions(hosted.host, 1000000);
    expect_stopped(&hosted, "print 'x' while true do end", "cap of 1000000 instructions");
    expect_stopped(&hosted, "while true do pcall(coroutine.wrap(function() while true do end end)) end", "cap of");
    sqtt_host_free(hosted.host);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_outlive_their_capture_and_tell_missing_from_zero),
        cmocka_unit_test(failures_say_what_kind_they_are),
        cmocka_unit_test(two_threads_do_not_disturb_each_other),
        cmocka_unit_test(a_host_sends_everything_to_its_sinks_and_never_exits),
        cmocka_unit_test(caps_stop_a_script_and_leave_the_host_usable),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
