/* The Processes object. */
#include "base/processes.h"

#include "bind/bind.h"

#define PROCESSES_TYPE "sqtt.Processes"

static Processes *check_processes(lua_State *L) {
    Processes *set = luaL_testudata(L, 1, PROCESSES_TYPE);
    if (!set || !set->is_open)
        raise_usage(L, set ? "the Processes are closed" : "expected Processes; call methods with ':'");
    return set;
}

static Child *check_child(lua_State *L) {
    Processes *set = check_processes(L);
    lua_Integer number = luaL_checkinteger(L, 2);
    luaL_argcheck(L, number >= 1 && (size_t)number <= set->children.count, 2, "no process has that number");
    return &set->children.items[number - 1];
}

static int new_processes(lua_State *L) {
    Processes *set = lua_newuserdatauv(L, sizeof *set, 0);
    *set = (Processes){0};
    luaL_setmetatable(L, PROCESSES_TYPE);
    processes_open(set);
    return 1;
}

static int close_processes(lua_State *L) {
    processes_close(luaL_checkudata(L, 1, PROCESSES_TYPE));
    return 0;
}

static int start(lua_State *L) {
    sqtt_error err;
    Processes *set = check_processes(L);
    luaL_checktype(L, 2, LUA_TTABLE);
    check_options(L, 3, (const char *const[]){"stdout", "stderr", NULL});
    const Text *output = option_text(L, 3, "stdout"), *errors = option_text(L, 3, "stderr");
    size_t count = lua_rawlen(L, 2);
    luaL_argcheck(L, count, 2, "needs a program");
    const char **words = (const char **)push_box(L, (count + 1) * sizeof *words, NULL);
    for (size_t i = 0; i < count; i++, lua_pop(L, 2)) {
        lua_rawgeti(L, 2, (lua_Integer)i + 1);
        luaL_tolstring(L, -1, NULL);
        words[i] = check_text(L, -1)->bytes;
    }
    if (!processes_start(set, words, output ? output->bytes : NULL, errors ? errors->bytes : NULL, &err))
        raise_error(L, &err);
    lua_pushinteger(L, (lua_Integer)set->children.count);
    return 1;
}

static int status(lua_State *L) {
    int value = child_status(check_child(L));
    if (value == STILL_RUNNING)
        lua_pushnil(L);
    else
        lua_pushinteger(L, value);
    return 1;
}

static int interrupt(lua_State *L) {
    child_signal(check_child(L), SIGINT);
    return 0;
}

static int wait_a_while(lua_State *L) {
    const Processes *set = check_processes(L);
    double seconds = luaL_checknumber(L, 2);
    luaL_argcheck(L, seconds >= 0 && seconds <= INT32_MAX, 2, "must be a number of seconds");
    bool is_asked_to_stop = processes_wait(seconds);
    lua_pushnumber(L, processes_seconds(set));
    lua_pushboolean(L, is_asked_to_stop);
    return 2;
}

void open_processes(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", close_processes}, {"__close", close_processes}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"close", close_processes}, {"interrupt", interrupt}, {"start", start},
                                       {"status", status},         {"wait", wait_a_while},   {NULL, NULL}};
    static const Class class = {PROCESSES_TYPE, metamethods, methods, NULL, NULL};
    define_class(L, &class);
    lua_pushcfunction(L, new_processes);
    lua_setfield(L, -2, "processes");
}
