/* The module "sqtt.host": what lua/sqtt/cli needs from the host. Scripts do not use it. */
#include <stdio.h>
#include <time.h>

#include "bind/host.h"
#include "bind/output.h"

#define PRINT_FILE "sqtt.print_file"

/* Enough for nearly every report to fail before any of its output is seen. */
enum { HELD_RESULT_BYTES = 16 << 20 };
enum { PROGRESS_DELAY_MS = 500, PROGRESS_PERIOD_MS = 100 };

static bool write_results(void *host, const char *bytes, size_t length) {
    return host_write(host, SQTT_RESULTS, bytes, length);
}

static bool write_messages(void *host, const char *bytes, size_t length) {
    return host_write(host, SQTT_MESSAGES, bytes, length);
}

static int open_results(lua_State *L) {
    push_sink_output(L, "standard output", write_results, host_of(L), lua_toboolean(L, 1) ? HELD_RESULT_BYTES : 0);
    return 2;
}

static int open_messages(lua_State *L) {
    push_sink_output(L, "standard error", write_messages, host_of(L), 0);
    return 2;
}

/* Of results, then of messages; nil for a stream that is no terminal. */
static int terminal_columns(lua_State *L) {
    for (sqtt_stream stream = SQTT_RESULTS; stream <= SQTT_MESSAGES; stream++) {
        int columns = host_of(L)->channels[stream].columns;
        if (columns)
            lua_pushinteger(L, columns);
        else
            lua_pushnil(L);
    }
    return 2;
}

static int print_to(lua_State *L) {
    luaL_checkudata(L, 1, LUA_FILEHANDLE);
    lua_settop(L, 1);
    lua_setfield(L, LUA_REGISTRYINDEX, PRINT_FILE);
    return 0;
}

static int print(lua_State *L) {
    int count = lua_gettop(L);
    luaL_Buffer line;
    luaL_buffinit(L, &line);
    for (int i = 1; i <= count; i++) {
        luaL_addlstring(&line, "\t", i > 1);
        luaL_tolstring(L, i, NULL);
        luaL_addvalue(&line);
    }
    luaL_addchar(&line, '\n');
    lua_getfield(L, LUA_REGISTRYINDEX, PRINT_FILE);
    const luaL_Stream *stream = lua_touserdata(L, -1);
    if (!stream || !stream->closef)
        raise_usage(L, "the output is closed");
    fwrite(luaL_buffaddr(&line), 1, luaL_bufflen(&line), stream->f);
    return 0;
}

/* os.exit unwinds to `protect` instead, since the process is not ours to end. */
static int exit_script(lua_State *L) {
    sqtt_host *host = host_of(L);
    host->exit_status = lua_isboolean(L, 1) ? !lua_toboolean(L, 1) : (int)luaL_optinteger(L, 1, SQTT_EXIT_DONE);
    host->is_exiting = true;
    host_arm_hook(host, L);
    if (host->state)
        host_arm_hook(host, host->state);
    lua_pushliteral(L, "os.exit");
    raise_with(L, (ErrorFacts){"interrupted", .exit_status = host->exit_status});
}

static void clear_interrupt(lua_State *L) {
    sqtt_host *host = host_of(L);
    host->is_exiting = false;
    host->progress_bytes = host->progress_due = 0;
    atomic_store(&host->context->interrupted, false);
    host_arm_hook(host, L);
}

/* Like pcall, but gives "done" and the results, "failed" with a message and a status, or "exited" and a status. */
static int protect(lua_State *L) {
    lua_pushcfunction(L, host_describe_error);
    lua_insert(L, 1);
    host_of(L)->exit_status = SQTT_EXIT_ERROR; /* lack of memory does not reach the handler */
    bool ok = lua_pcall(L, lua_gettop(L) - 2, LUA_MULTRET, 1) == LUA_OK, exited = host_of(L)->is_exiting;
    clear_interrupt(L);
    luaL_checkstack(L, 2, NULL);
    if (exited)
        lua_settop(L, 1);
    if (exited || !ok)
        lua_pushinteger(L, host_of(L)->exit_status);
    lua_pushstring(L, exited ? "exited" : ok ? "done" : "failed");
    lua_replace(L, 1);
    return lua_gettop(L);
}

/* Gives a line; false if it was interrupted; nil at the end. */
static int read_line(lua_State *L) {
    sqtt_host *host = host_of(L);
    const char *prompt = luaL_checkstring(L, 1);
    luaL_checktype(L, 2, LUA_TFUNCTION);
    host_write(host, SQTT_MESSAGES, NULL, 0);
    host->reading_thread = L;
    const char *line = host->read_line ? host->read_line(host->reader_data, prompt) : NULL;
    host->reading_thread = NULL;
    if (atomic_load(&host->context->interrupted))
        lua_pushboolean(L, false);
    else
        lua_pushstring(L, line);
    clear_interrupt(L);
    return 1;
}

/* The line ends before anything that is not plain ASCII, since it must fit the terminal to be erased. */
static void write_progress(sqtt_host *host, const char *line) {
    size_t length = 0, columns = (size_t)host->channels[SQTT_MESSAGES].columns;
    while (length + 1 < columns && line[length] >= ' ' && line[length] <= '~')
        length++;
    host_write(host, SQTT_MESSAGES, line, length);
    host->shows_progress = length > 0;
    host->is_mid_line = false;
}

static void show_progress(void *data, const char *name, int64_t bytes) {
    sqtt_host *host = data;
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    int64_t now = clock.tv_sec * 1000 + clock.tv_nsec / 1000000;
    host->progress_bytes += bytes;
    if (!host->progress_due)
        host->progress_due = (host->progress_start = now) + PROGRESS_DELAY_MS;
    if (now < host->progress_due || host->is_mid_line)
        return;
    char line[128];
    snprintf(line, sizeof line, "%lld s, read %lld MB  %.50s", (long long)((now - host->progress_start) / 1000),
             (long long)(host->progress_bytes >> 20), name ? name : "");
    write_progress(host, line);
    host->progress_due = now + PROGRESS_PERIOD_MS;
}

static int watch_progress(lua_State *L) {
    sqtt_host *host = host_of(L);
    host->context->on_progress = host->channels[SQTT_MESSAGES].columns ? show_progress : NULL;
    host->context->progress_data = host;
    return 0;
}

static int progress(lua_State *L) {
    write_progress(host_of(L), luaL_checkstring(L, 1));
    return 0;
}

void push_host_library(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"exit", exit_script},
        {"open_messages", open_messages},
        {"open_results", open_results},
        {"print", print},
        {"print_to", print_to},
        {"progress", progress},
        {"protect", protect},
        {"read_line", read_line},
        {"terminal_columns", terminal_columns},
        {"watch_progress", watch_progress},
        {NULL, NULL},
    };
    luaL_newlib(L, functions);
}
