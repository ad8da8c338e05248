#include "bind/host.h"

#include <lualib.h>

#include "base/escape.h"
#include "sqtt/lua.h"

#define COMMAND_LINE "sqtt.cli.main"

enum { INSTRUCTIONS_PER_HOOK = 1000 };

static void *allocate(void *data, void *block, size_t old_size, size_t new_size) {
    Context *context = data;
    old_size = block ? old_size : 0;
    if (new_size > old_size && !context_charge(context, new_size - old_size))
        return NULL;
    void *moved = new_size ? realloc(block, new_size) : (free(block), NULL);
    if (new_size < old_size || !moved)
        context_refund(context, new_size < old_size ? old_size - new_size : new_size - old_size);
    return moved;
}

static bool is_over_budget(const sqtt_host *host) {
    return host->instruction_cap && host->instructions > host->instruction_cap;
}

/* Once it has a reason to stop, it raises on every instruction, so that a script's pcall cannot carry on. */
static void hook(lua_State *L, lua_Debug *frame) {
    (void)frame;
    sqtt_host *host = host_of(L);
    host->instructions += (uint64_t)lua_gethookcount(L);
    host_arm_hook(host, L);
    if (is_over_budget(host))
        raise_usage(L, "the script passed its cap of %llu instructions", (unsigned long long)host->instruction_cap);
    if (host->is_exiting || atomic_load(&host->context->interrupted)) {
        lua_pushliteral(L, "interrupted");
        raise_with(L, (ErrorFacts){"interrupted", .exit_status = SQTT_EXIT_ERROR});
    }
}

void host_arm_hook(sqtt_host *host, lua_State *L) {
    bool must_stop = host->is_exiting || is_over_budget(host) || atomic_load(&host->context->interrupted);
    lua_sethook(L, hook, must_stop || host->instruction_cap || L != host->state ? LUA_MASKCOUNT : 0,
                must_stop ? 1 : INSTRUCTIONS_PER_HOOK);
}

bool host_write(sqtt_host *host, sqtt_stream stream, const char *bytes, size_t length) {
    static const char erase_line[] = "\r\033[K";
    if (host->shows_progress) {
        host->shows_progress = false;
        host_write(host, SQTT_MESSAGES, erase_line, sizeof erase_line - 1);
        host->is_mid_line = false;
    }
    Channel channel = host->channels[stream];
    if (length && channel.columns)
        host->is_mid_line = bytes[length - 1] != '\n';
    return !channel.sink || !length || channel.sink(channel.data, bytes, length);
}

static bool names_a_line(const char *message) {
    for (const char *colon = strchr(message, ':'); colon; colon = strchr(colon + 1, ':')) {
        const char *at = colon + 1;
        int64_t line;
        if (read_decimal(&at, &line) && starts_with(at, ": "))
            return true;
    }
    return false;
}

/* Lua cuts the start off a long path. Replaces the message on top of the stack with one that has it whole. */
static void restore_path(lua_State *L) {
    lua_Debug frame;
    for (int level = 0; starts_with(lua_tostring(L, -1), "...") && lua_getstack(L, level, &frame); level++) {
        const char *rest = lua_tostring(L, -1);
        if (lua_getinfo(L, "S", &frame) && frame.source[0] == '@' && read_prefix(&rest, frame.short_src)) {
            lua_pushfstring(L, "%s%s", frame.source + 1, rest);
            lua_remove(L, -2);
            return;
        }
    }
}

/* Pushes the message of an error that a script raised by itself, or that Lua did. */
static void describe_script_error(lua_State *L) {
    luaL_tolstring(L, 1, NULL);
    restore_path(L);
    const char *message = lua_tostring(L, -1);
    if (!names_a_line(message) || starts_with(message, &LIBRARY_CHUNK[1])) {
        push_script_position(L);
        lua_insert(L, -2);
        lua_concat(L, 2);
    }
}

int host_describe_error(lua_State *L) {
    sqtt_host *host = host_of(L);
    int status = SQTT_EXIT_ERROR;
    host->error_status = status_of_error(L, 1);
    if (is_our_error(L, 1)) {
        lua_getfield(L, 1, "status");
        status = (int)lua_tointeger(L, -1);
        luaL_tolstring(L, 1, NULL);
    } else {
        describe_script_error(L);
    }
    if (!host->is_exiting)
        host->exit_status = status;
    if (getenv("SQTTLUA_TRACEBACK"))
        luaL_traceback(L, L, lua_tostring(L, -1), 1);
    return 1;
}

/* An interrupt can set a hook only on the main thread, so each coroutine starts with one, which it inherits. Its
 * upvalue is Lua's own `create` or `wrap`. */
static int make_with_hook(lua_State *L) {
    luaL_checktype(L, 1, LUA_TFUNCTION);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_pushvalue(L, 1);
    lua_sethook(L, hook, LUA_MASKCOUNT, INSTRUCTIONS_PER_HOOK);
    lua_call(L, 1, 1);
    host_arm_hook(host_of(L), L);
    return 1;
}

static void set_up(lua_State *L) {
    luaL_openlibs(L);
    lua_getglobal(L, LUA_COLIBNAME);
    for (const char *const *name = (const char *const[]){"create", "wrap", NULL}; *name; name++) {
        lua_getfield(L, -1, *name);
        lua_pushcclosure(L, make_with_hook, 1);
        lua_setfield(L, -2, *name);
    }
    adopt_context(L, host_of(L)->context);
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    push_host_library(L);
    lua_setfield(L, -2, "sqtt.host");
    luaL_requiref(L, "sqtt", luaopen_sqtt, true);
    const sqtt_host *host = host_of(L);
    for (size_t i = 0; i < host->registrations.count; i++) {
        lua_pushlightuserdata(L, host->registrations.items[i].data);
        lua_pushcclosure(L, host->registrations.items[i].function, 1);
        lua_setglobal(L, host->registrations.items[i].name);
    }
}

sqtt_host *sqtt_host_new(void) {
    return new_zeroed(sqtt_host);
}

void sqtt_host_free(sqtt_host *host) {
    if (!host)
        return;
    vec_free(&host->registrations);
    arena_free(&host->names);
    free(host);
}

void sqtt_host_set_sink(sqtt_host *host, sqtt_stream stream, sqtt_sink *sink, void *data) {
    host->channels[stream].sink = sink;
    host->channels[stream].data = data;
}

void sqtt_host_set_terminal(sqtt_host *host, sqtt_stream stream, int columns) {
    host->channels[stream].columns = columns;
}

void sqtt_host_set_line_reader(sqtt_host *host, sqtt_line_reader *reader, void *data) {
    host->read_line = reader;
    host->reader_data = data;
}

void sqtt_host_limit_memory(sqtt_host *host, size_t bytes) {
    host->memory_cap = bytes;
}

void sqtt_host_limit_instructions(sqtt_host *host, uint64_t count) {
    host->instruction_cap = count;
}

bool sqtt_host_register(sqtt_host *host, const char *name, lua_CFunction function, void *data, sqtt_error *err) {
    Registration registration = {arena_copy_string(&host->names, name, strlen(name)), function, data};
    return (registration.name && vec_push(&host->registrations, registration)) || fail_memory(err);
}

bool host_call(sqtt_host *host, lua_CFunction function, const void *data, sqtt_error *err) {
    lua_State *L = host->state;
    host->error_status = SQTT_ERROR_MEMORY; /* which does not reach the handler */
    host->is_exiting = false;
    host_arm_hook(host, L);
    lua_pushcfunction(L, host_describe_error);
    lua_pushcfunction(L, function);
    lua_pushlightuserdata(L, (void *)data);
    bool ok = lua_pcall(L, 1, 0, -3) == LUA_OK;
    const char *message = lua_type(L, -1) == LUA_TSTRING ? lua_tostring(L, -1) : "the run failed";
    if (!ok && host->is_exiting)
        error_set(err, SQTT_ERROR_FAILED, "the script called os.exit(%d)", host->exit_status);
    else if (!ok)
        error_set(err, strcmp(message, "not enough memory") ? host->error_status : SQTT_ERROR_MEMORY, "%s", message);
    lua_settop(L, 0);
    return ok;
}

static void push_module(lua_State *L, const char *name) {
    lua_getglobal(L, "require");
    lua_pushstring(L, name);
    lua_call(L, 1, 1);
}

static int load_first_module(lua_State *L) {
    const char *module = lua_touserdata(L, 1);
    set_up(L);
    push_module(L, module);
    return 0;
}

bool host_start(sqtt_host *host, Context *context, const char *module, sqtt_error *err) {
    lua_State *L = lua_newstate(allocate, context);
    if (!L)
        return fail_memory(err);
    *(sqtt_host **)lua_getextraspace(L) = host;
    host->instructions = 0;
    host->context = context_retain(context);
    host->state = L;
    if (host_call(host, load_first_module, module, err))
        return true;
    host_stop(host);
    return false;
}

void host_stop(sqtt_host *host) {
    lua_close(atomic_exchange(&host->state, NULL));
    context_release(host->context);
}

typedef struct {
    int count;
    const char *const *arguments;
    int *status;
} CommandLine;

static int run_command_line(lua_State *L) {
    const CommandLine *line = lua_touserdata(L, 1);
    push_module(L, COMMAND_LINE);
    lua_createtable(L, line->count, 0);
    for (int i = 0; i < line->count; i++) {
        lua_pushstring(L, line->arguments[i]);
        lua_rawseti(L, -2, i + 1);
    }
    lua_call(L, 1, 1);
    *line->status = (int)lua_tointeger(L, -1);
    return 0;
}

/* For failures that the Lua side could not report itself, such as reaching a cap. */
static void report_failure(sqtt_host *host, const char *message) {
    Buffer line = {0};
    buffer_add_string(&line, "sqttlua: ");
    escape_add(&line, ESCAPE_TERMINAL, message, strlen(message));
    buffer_add_byte(&line, '\n');
    const char *text = line.failed ? "sqttlua: not enough memory\n" : buffer_string(&line);
    host_write(host, SQTT_MESSAGES, text, strlen(text));
    buffer_free(&line);
}

/* A fresh state for each run: nothing that one script leaves behind reaches the next, or counts against its cap. */
int sqtt_host_run(sqtt_host *host, int count, const char *const *arguments) {
    if (host->state) {
        report_failure(host, "the host is running already");
        return SQTT_EXIT_ERROR;
    }
    sqtt_error err;
    int status = SQTT_EXIT_ERROR;
    Context *context = context_new();
    if (context)
        context->memory_cap = host->memory_cap;
    bool is_started = context ? host_start(host, context, COMMAND_LINE, &err) : fail_memory(&err);
    if (!is_started || !host_call(host, run_command_line, &(CommandLine){count, arguments, &status}, &err))
        report_failure(host, err.message);
    if (is_started)
        host_stop(host);
    context_release(context);
    host_write(host, SQTT_MESSAGES, NULL, 0);
    return status;
}

/* lua_sethook is made to be called from a signal handler. */
void sqtt_host_interrupt(sqtt_host *host) {
    lua_State *L = host->state;
    if (L) {
        atomic_store(&host->context->interrupted, true);
        lua_sethook(L, hook, LUA_MASKCOUNT, 1);
    }
}

static int call_completer(lua_State *L) {
    lua_pushstring(L, lua_touserdata(L, 2));
    lua_remove(L, 2);
    lua_call(L, 1, 2);
    return 2;
}

size_t sqtt_host_complete(sqtt_host *host, const char *line, void (*offer)(void *data, const char *word), void *data) {
    lua_State *L = host->reading_thread;
    if (!L)
        return 0;
    int top = lua_gettop(L);
    size_t replaced = 0;
    lua_pushcfunction(L, call_completer);
    lua_pushvalue(L, 2);
    lua_pushlightuserdata(L, (void *)line);
    if (lua_pcall(L, 2, 2, 0) == LUA_OK && lua_istable(L, -2)) {
        replaced = min_size((size_t)lua_tointeger(L, -1), strlen(line));
        for (lua_Integer i = 1; lua_rawgeti(L, top + 1, i) == LUA_TSTRING; i++, lua_pop(L, 1))
            offer(data, lua_tostring(L, -1));
    }
    lua_settop(L, top);
    return replaced;
}
