/* Fails each allocation in turn. The result must be the right one or an error; the sanitizers watch for the rest. */
#include "testing.h"

#include <limits.h>
#include <lua.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "api/session.h"
#include "sqtt/sqtt.h"

#define SMALL "tests/fuzz/capture"
#define CORPUS "tests/fuzz/corpus/"

static _Atomic long countdown;

static bool should_fail(void) {
    return countdown > 0 && !--countdown;
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker's --wrap asks for these names
void *__real_malloc(size_t size), *__real_calloc(size_t count, size_t size), *__real_realloc(void *block, size_t size);
void *__wrap_malloc(size_t size), *__wrap_calloc(size_t count, size_t size), *__wrap_realloc(void *block, size_t size);

void *__wrap_malloc(size_t size) {
    return should_fail() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return should_fail() ? NULL : __real_calloc(count, size);
}

/* Lua allocates only through realloc. After a failure it collects its garbage and asks again, which must fail too. */
static size_t least_failing_realloc, refused_size;

void *__wrap_realloc(void *block, size_t size) {
    bool is_retry = refused_size && size == refused_size;
    bool fails = is_retry || (size >= least_failing_realloc && should_fail());
    refused_size = fails && !is_retry ? size : 0;
    return fails ? NULL : __real_realloc(block, size);
}
// NOLINTEND(bugprone-reserved-identifier)

/* Gives a digest of what it read, or 0 after an error that is about memory. */
typedef uint64_t Job(const char *argument);

/* Fails at most that many allocations, evenly spread; or all of them, if SQTTLUA_SWEEP_ALL is set. */
static void sweep_some(Job *job, const char *argument, long most) {
    refused_size = 0;
    countdown = LONG_MAX;
    uint64_t expected = job(argument);
    assert_int_not_equal(expected, 0);
    long failures = 0, count = LONG_MAX - countdown, stride = getenv("SQTTLUA_SWEEP_ALL") ? 1 : count / most + 1;
    for (long step = 1; step <= count; step += stride) {
        refused_size = 0;
        countdown = step;
        uint64_t outcome = job(argument);
        assert_true(outcome == expected || outcome == 0);
        failures += outcome == 0;
    }
    countdown = 0;
    assert_true(failures > 10);
}

static void sweep(Job *job, const char *argument) {
    sweep_some(job, argument, LONG_MAX);
}

static const char *input = EXAMPLE;

/* A table is asked for through Lua, whose start has a sweep of its own. */
static void start_lua(sqtt_capture *capture) {
    long paused = countdown;
    countdown = 0;
    assert_true(capture_share_with_lua(capture, &(sqtt_error){0}));
    countdown = paused;
}

static sqtt_rows *ask(sqtt_capture *capture, const char *name, sqtt_error *err) {
    if (strchr(name, '='))
        return sqtt_capture_stacks(capture, (const char *[]){name, NULL}, err);
    start_lua(capture);
    return sqtt_capture_rows(capture, name, err);
}

static uint64_t read_table(const char *name) {
    sqtt_error err;
    sqtt_capture *capture = sqtt_capture_open(input, (const char *[]){"jobs=1", "simd=0", NULL}, &err);
    sqtt_rows *rows = capture ? ask(capture, name, &err) : NULL;
    uint64_t digest = 1;
    while (rows && sqtt_rows_next(rows, &err)) {
        for (int column = 0; column < sqtt_rows_column_count(rows); column++) {
            int64_t value = 0;
            size_t length;
            sqtt_rows_integer(rows, column, &value);
            sqtt_rows_text(rows, column, &length);
            digest = digest * 31 + (uint64_t)value + length;
        }
    }
    sqtt_rows_close(rows);
    sqtt_capture_close(capture);
    assert_true(err.status == SQTT_OK || err.status == SQTT_ERROR_MEMORY);
    return err.status == SQTT_OK ? digest : 0;
}

TEST(the_engine_survives_every_failure) {
    static const char *const names[] = {
        "records",   "markers",    "scopes",   "accesses",     "waves",           "instructions",
        "code",      "funcmap",    "domains",  "by=markers",   "by=source",       "by=loops",
        "loops",     "iterations", "matrix",   "waits",        "wait_links",      "access_patterns",
        "occupancy", "activity",   "kernels",  "code_objects", "recorded_totals", "elapsed_spans",
        "work",      "registers",  "dataflow", "live_values",  "waste",           "by=purpose"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        sweep(read_table, names[i]);
    static const char *const others[][2] = {{"examples/host/trace.atp", "commands"},
                                            {"examples/host/trace.atp", "by=commands"},
                                            {"examples/host/off.folded", "metric=cycles"},
                                            {"tests/fuzz/raw/listed", "waits"},
                                            {"tests/fuzz/raw/compiled", "by=source"},
                                            {"tests/fuzz/raw/compiled", "markers"},
                                            {SMALL "/ui/code.json", "code"},
                                            {SMALL, "counters"},
                                            {SMALL, "activity"},
                                            {SMALL, "sources"},
                                            {CORPUS "csv/kernels", "commands"},
                                            {CORPUS "csv/samples", "by=samples"},
                                            {CORPUS "results/samples", "samples"},
                                            {CORPUS "rocpd/one-process", "commands"},
                                            {CORPUS "elf/two-kernels", "sections"},
                                            {CORPUS "archive/zip", "domains"}};
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        input = others[i][0];
        sweep(read_table, others[i][1]);
    }
}

static bool add_to_digest(void *digest, const char *bytes, size_t length) {
    for (size_t i = 0; i < length; i++)
        *(uint64_t *)digest = *(uint64_t *)digest * 31 + (unsigned char)bytes[i];
    return true;
}

static char messages[4096];

static bool add_to_messages(void *data, const char *bytes, size_t length) {
    (void)data;
    size_t used = strlen(messages);
    snprintf(messages + used, sizeof messages - used, "%.*s", (int)length, bytes);
    return true;
}

static uint64_t run_code(const char *code) {
    uint64_t digest = 1;
    sqtt_host *host = sqtt_host_new();
    if (!host)
        return 0;
    *messages = '\0';
    sqtt_host_set_sink(host, SQTT_RESULTS, add_to_digest, &digest);
    sqtt_host_set_sink(host, SQTT_MESSAGES, add_to_messages, NULL);
    int status = sqtt_host_run(host, 6, (const char *[]){"-e", code, EXAMPLE, "-j1", "--se=0", "--simd=0"});
    sqtt_host_free(host);
    if (status != SQTT_EXIT_DONE && (status != SQTT_EXIT_ERROR || !strstr(messages, "not enough memory")))
        assert_string_equal(messages, "sqttlua: not enough memory\n");
    return status == SQTT_EXIT_DONE ? digest : 0;
}

static const char VIEWS_AND_TABLES[] =
    "local view = capture:view { slot = 0, store_mb = 1 } "
    "local t = view:instructions():head(300):derive('twice', function(n) return 2 * n end, 'duration') "
    "sqtt.emit('csv', t:sort '-twice':head(5)) "
    "sqtt.emit('csv', view:waits():group { by = 'cause', n = { 'sum', 'hidden' } }) "
    "io.write(#capture:view({ domain = capture:domains()[1].domain }):waves()) "
    "sqtt.emit('csv', sqtt.run('waves', capture, { top = 2 }).rows)";

TEST(the_scripts_survive_a_failure_of_the_smallest_allocation) {
    least_failing_realloc = 0;
    sweep_some(run_code, VIEWS_AND_TABLES, 1000);
}

TEST(the_bindings_survive_every_failure) {
    least_failing_realloc = 16 << 10;
    sweep(run_code, VIEWS_AND_TABLES);
    sweep(run_code,
          "local t = capture:scopes():where { name = { match = 'o' }, cu = { 0, 1 } } "
          "sqtt.emit('csv', t:group { by = 'name', m = { 'median', 'cycles' } }:join(t, 'name'):sort '-start') "
          "sqtt.emit('folded', capture:stacks():hide 'setup':focus 'fetch':invert()) "
          "sqtt.emit('folded', capture:stacks { states = true }) "
          "sqtt.emit('folded', capture:stacks { regions = { 'barriers', 'x=ds_..s_wait' } }) "
          "io.write(sqtt.gzip(('x'):rep(1e5))) "
          "sqtt.emit('csv', capture:scopes { regions = 'barriers' }) "
          "sqtt.emit('perfetto', capture:timeline()[1], nil, { format = 'pftrace' }) "
          "sqtt.emit('perfetto', capture:timeline { instructions = true }[1]:window(0, 2000))");
}

static uint64_t stream_a_report(const char *report) {
    sqtt_error err = {0};
    sqtt_capture *capture = sqtt_capture_open(EXAMPLE, (const char *[]){"jobs=1", "se=0", "simd=0", NULL}, &err);
    sqtt_result *result = capture ? sqtt_capture_run(capture, report, NULL, &err) : NULL;
    sqtt_rows *rows = result ? sqtt_result_rows(result, "rows", &err) : NULL;
    struct ArrowArrayStream stream = {0};
    struct ArrowSchema schema;
    uint64_t digest = 0;
    if (rows && sqtt_rows_to_arrow(rows, &stream, &err) && !stream.get_schema(&stream, &schema)) {
        for (struct ArrowArray array; !stream.get_next(&stream, &array) && array.release; array.release(&array))
            digest += (uint64_t)(array.length * schema.n_children);
        schema.release(&schema);
    }
    if (stream.release) {
        err = *sqtt_arrow_error(&stream);
        stream.release(&stream);
    }
    sqtt_rows_close(rows);
    sqtt_result_close(result);
    sqtt_capture_close(capture);
    if (err.status != SQTT_OK && err.status != SQTT_ERROR_MEMORY)
        assert_string_equal(err.message, "a failure of the kind memory");
    return err.status == SQTT_OK ? digest : 0;
}

TEST(a_session_and_its_stream_survive_failures) {
    least_failing_realloc = 16 << 10;
    sweep(stream_a_report, "waves");
    least_failing_realloc = 0;
    sweep_some(stream_a_report, "waves", 500);
}

static int fail_at(lua_State *L) {
    countdown = (long)lua_tointeger(L, 1);
    return 0;
}

TEST(a_failed_pattern_is_an_error_even_with_no_memory_to_say_why) {
    least_failing_realloc = SIZE_MAX;
    sqtt_host *host = sqtt_host_new();
    const char *code = "local t = sqtt.table { { s = 'ab' } } "
                       "for step = 1, 50 do "
                       "  local ok = pcall(function() fail_at(step) return t:where { s = { match = '[' } } end) "
                       "  fail_at(0) assert(not ok) "
                       "end";
    assert_true(sqtt_host_register(host, "fail_at", fail_at, NULL, &(sqtt_error){0}));
    assert_int_equal(sqtt_host_run(host, 2, (const char *[]){"-e", code}), SQTT_EXIT_DONE);
    sqtt_host_free(host);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_engine_survives_every_failure),
        cmocka_unit_test(the_scripts_survive_a_failure_of_the_smallest_allocation),
        cmocka_unit_test(the_bindings_survive_every_failure),
        cmocka_unit_test(a_session_and_its_stream_survive_failures),
        cmocka_unit_test(a_failed_pattern_is_an_error_even_with_no_memory_to_say_why),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
