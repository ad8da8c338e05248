/* The four ways to embed sqttlua: embed CAPTURE */
#include <inttypes.h>
#include <stdio.h>

#include <lauxlib.h>
#include <lualib.h>
#include <sqtt/sqtt.h>

/* 1. Without Lua. */

static bool count_rows(sqtt_capture *capture, const char *table, sqtt_error *err) {
    sqtt_rows *rows = sqtt_capture_rows(capture, table, err);
    int64_t count = 0;
    while (rows && sqtt_rows_next(rows, err))
        count++;
    sqtt_rows_close(rows);
    if (err->status == SQTT_OK)
        printf("%s: %" PRId64 "\n", table, count);
    return err->status == SQTT_OK;
}

static bool print_stacks(sqtt_capture *capture, sqtt_error *err) {
    sqtt_rows *nodes = sqtt_capture_stacks(capture, NULL, err);
    while (nodes && sqtt_rows_next(nodes, err)) {
        int64_t depth, total;
        if (sqtt_rows_integer(nodes, sqtt_rows_column(nodes, "depth"), &depth) &&
            sqtt_rows_integer(nodes, sqtt_rows_column(nodes, "total"), &total))
            printf("%10" PRId64 " %*s%s\n", total, 2 * (int)depth, "",
                   sqtt_rows_text(nodes, sqtt_rows_column(nodes, "name"), NULL));
    }
    sqtt_rows_close(nodes);
    return err->status == SQTT_OK;
}

static bool read_directly(const char *path) {
    sqtt_error err;
    sqtt_capture *capture = sqtt_capture_open(path, (const char *[]){"jobs=2", NULL}, &err);
    bool ok = capture && count_rows(capture, "records", &err) && count_rows(capture, "funcmap", &err) &&
              print_stacks(capture, &err);
    sqtt_capture_close(capture);
    if (!ok)
        fprintf(stderr, "%s\n", err.message);
    return ok;
}

/* 2. In the program's own Lua state. */

static bool use_own_state(const char *path) {
    lua_State *L = luaL_newstate();
    if (!L)
        return false;
    luaL_openlibs(L);
    luaL_requiref(L, "sqtt", luaopen_sqtt, true);
    lua_pushstring(L, path);
    lua_setglobal(L, "path");
    bool ok = !luaL_dostring(L, "print('waves: ' .. #sqtt.open(path):waves())");
    if (!ok)
        fprintf(stderr, "%s\n", lua_tostring(L, -1));
    lua_close(L);
    return ok;
}

/* 3. Running a report, with the program's own sink, function and caps. */

static bool write_to(void *file, const char *bytes, size_t length) {
    return fwrite(bytes, 1, length, file) == length;
}

static int budget(lua_State *L) {
    lua_pushinteger(L, *(const int *)lua_touserdata(L, lua_upvalueindex(1)));
    return 1;
}

static bool run_report(const char *path) {
    int cycles = 9000;
    sqtt_error err;
    sqtt_host *host = sqtt_host_new();
    bool ok = host && sqtt_host_register(host, "budget", budget, &cycles, &err);
    if (ok) {
        sqtt_host_set_sink(host, SQTT_RESULTS, write_to, stdout);
        sqtt_host_set_sink(host, SQTT_MESSAGES, write_to, stderr);
        sqtt_host_limit_memory(host, 64 << 20);
        sqtt_host_limit_instructions(host, 10000000);
        const char *code =
            "capture:waves():group { by = 'se', slow = { 'count', where = { duration = { min = budget() } } } }";
        ok = sqtt_host_run(host, 4, (const char *[]){"-e", code, "--format=csv", path}) == SQTT_EXIT_DONE;
    }
    sqtt_host_free(host);
    return ok;
}

/* 4. Asking in a session: a filter, SQL, and a report's table. */

static bool print_texts(sqtt_rows *rows, const char *column, sqtt_error *err) {
    while (rows && sqtt_rows_next(rows, err))
        printf("%s: %s\n", column, sqtt_rows_text(rows, sqtt_rows_column(rows, column), NULL));
    sqtt_rows_close(rows);
    return err->status == SQTT_OK;
}

static bool ask(sqtt_capture *capture, sqtt_error *err) {
    const char *request = "{\"where\": {\"class\": \"barrier\"}, \"columns\": [\"opcode\"]}";
    const char *query = "SELECT opcode FROM instructions GROUP BY 1 ORDER BY sum(stall) DESC LIMIT ?";
    if (!print_texts(sqtt_capture_query(capture, "code", request, err), "opcode", err) ||
        !print_texts(sqtt_capture_sql(capture, query, "[1]", err), "opcode", err))
        return false;
    sqtt_result *advice = sqtt_capture_run(capture, "advise", (const char *[]){"skip=nops", NULL}, err);
    bool ok = advice && print_texts(sqtt_result_rows(advice, "rows", err), "rule", err);
    sqtt_result_close(advice);
    return ok;
}

static bool use_session(const char *path) {
    sqtt_error err;
    sqtt_session *session = sqtt_session_new();
    if (!session)
        return false;
    sqtt_capture *capture = sqtt_session_open(session, (const char *[]){path, NULL}, NULL, &err);
    const char *warnings = capture && ask(capture, &err) ? sqtt_session_messages(session, &err) : NULL;
    fputs(warnings ? warnings : err.message, stderr);
    sqtt_capture_close(capture);
    sqtt_session_close(session);
    return warnings != NULL;
}

int main(int argc, char **argv) {
    if (argc != 2) {
        fputs("usage: embed CAPTURE\n", stderr);
        return 2;
    }
    return read_directly(argv[1]) && use_own_state(argv[1]) && run_report(argv[1]) && use_session(argv[1]) ? 0 : 1;
}
