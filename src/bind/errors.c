#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "bind/errors.h"

#include "base/number.h"
#include "sqtt/host.h"

#define ERROR_TYPE "sqtt.Error"

/* In the order of sqtt_status. */
static const char *const KINDS[] = {NULL,      "io",          "format", "memory", "argument",
                                    "no-data", "interrupted", "failed", "script"};
static const ErrorFacts MISUSE = {"argument", SQTT_EXIT_ERROR, NULL, true};

static _Noreturn void raise_top(lua_State *L) {
    lua_error(L);
    __builtin_unreachable();
}

void push_script_position(lua_State *L) {
    lua_Debug frame;
    for (int level = 0; lua_getstack(L, level, &frame); level++) {
        lua_getinfo(L, "Sl", &frame);
        if (frame.currentline <= 0 || starts_with(frame.source, LIBRARY_CHUNK))
            continue;
        lua_pushfstring(L, "%s:%d: ", frame.source[0] == '@' ? frame.source + 1 : frame.short_src, frame.currentline);
        return;
    }
    lua_pushliteral(L, "");
}

bool is_our_error(lua_State *L, int index) {
    if (!lua_istable(L, index) || !lua_getmetatable(L, index))
        return false;
    luaL_getmetatable(L, ERROR_TYPE);
    bool is_ours = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return is_ours;
}

sqtt_status status_of_error(lua_State *L, int index) {
    sqtt_status status = SQTT_ERROR_SCRIPT;
    index = lua_absindex(L, index);
    if (!is_our_error(L, index))
        return status;
    const char *kind = lua_getfield(L, index, "kind") == LUA_TSTRING ? lua_tostring(L, -1) : KINDS[status];
    lua_getfield(L, index, "status");
    while (status > SQTT_ERROR_IO && strcmp(KINDS[status], kind) != 0)
        status--;
    status = lua_tointeger(L, -1) == SQTT_EXIT_USAGE ? SQTT_ERROR_ARGUMENT : status;
    lua_pop(L, 2);
    return status;
}

void raise_with(lua_State *L, ErrorFacts facts) {
    luaL_checkstack(L, 8, NULL);
    int cause = lua_gettop(L);
    if (facts.names_line)
        push_script_position(L);
    lua_pushvalue(L, cause);
    lua_concat(L, lua_gettop(L) - cause);
    lua_createtable(L, 0, 5);
    lua_pushvalue(L, cause);
    lua_setfield(L, -2, "cause");
    lua_pushvalue(L, -2);
    lua_setfield(L, -2, "message");
    lua_pushstring(L, facts.kind);
    lua_setfield(L, -2, "kind");
    lua_pushinteger(L, facts.exit_status);
    lua_setfield(L, -2, "status");
    lua_pushstring(L, facts.reason);
    lua_setfield(L, -2, "reason");
    luaL_setmetatable(L, ERROR_TYPE);
    raise_top(L);
}

void raise_usage(lua_State *L, const char *format, ...) {
    char message[sizeof((sqtt_error){0}.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    luaL_checkstack(L, 4, NULL);
    lua_pushstring(L, message);
    raise_with(L, MISUSE);
}

void raise_error_because(lua_State *L, const sqtt_error *err, const char *reason) {
    luaL_checkstack(L, 4, NULL);
    lua_pushstring(L, err->message);
    raise_with(L, (ErrorFacts){KINDS[err->status], SQTT_EXIT_ERROR, reason, err->status == SQTT_ERROR_ARGUMENT});
}

void raise_error(lua_State *L, const sqtt_error *err) {
    raise_error_because(L, err, NULL);
}

void raise_memory(lua_State *L) {
    sqtt_error err;
    fail_memory(&err);
    raise_error(L, &err);
}

enum { LONGEST_COMPARED = 64 };

/* Edits needed to turn one into the other; swapping two neighbours is one edit, and case is none. */
static size_t edit_distance(const char *a, const char *b) {
    size_t rows = strnlen(a, LONGEST_COMPARED), columns = strnlen(b, LONGEST_COMPARED);
    uint8_t cost[LONGEST_COMPARED + 1][LONGEST_COMPARED + 1];
    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;
            if (i && j)
                best = min_size(min_size(cost[i - 1][j], cost[i][j - 1]) + 1,
                                cost[i - 1][j - 1] +
                                    (size_t)(tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1])));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = min_size(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

void push_nearest(lua_State *L, const char *name, int index) {
    index = lua_absindex(L, index);
    size_t length = strlen(name), tolerated = 1 + length / 4, best = tolerated + 2;
    lua_pushnil(L);
    for (lua_Integer i = 1; lua_rawgeti(L, index, i) == LUA_TSTRING; i++) {
        const char *candidate = lua_tostring(L, -1);
        size_t distance = edit_distance(name, candidate);
        if (distance > tolerated)
            distance = length > 2 && strlen(candidate) > 2 && (strstr(candidate, name) || strstr(name, candidate))
                           ? tolerated + 1
                           : SIZE_MAX;
        /* A letter left out is a likelier slip than a wrong one. */
        if (distance < best || (distance == best && best <= tolerated && strlen(candidate) > lua_rawlen(L, -2))) {
            best = distance;
            lua_copy(L, -1, -2);
        }
        lua_pop(L, 1);
    }
    lua_pop(L, 1);
}

void raise_unknown(lua_State *L, const char *what, const char *name, bool list_all) {
    luaL_checkstack(L, 8, NULL);
    int list = lua_gettop(L);
    push_nearest(L, name, list);
    const char *nearest = lua_tostring(L, -1);
    lua_pushfstring(L, nearest ? "no %s '%s'; did you mean '%s'?" : "no %s '%s'", what, name, nearest);
    for (lua_Integer i = 1, count = list_all || !nearest ? (lua_Integer)lua_rawlen(L, list) : 0; i <= count; i++) {
        lua_pushstring(L, i > 1 ? ", " : " (there are: ");
        lua_rawgeti(L, list, i);
        lua_pushstring(L, i == count ? ")" : "");
        lua_concat(L, 4);
    }
    raise_with(L, MISUSE);
}

static int misuse(lua_State *L) {
    raise_usage(L, "%s", luaL_checkstring(L, 1));
}

/* (message, exit status, kind) */
static int fail_plainly(lua_State *L) {
    luaL_checkstring(L, 1);
    ErrorFacts facts = {luaL_optstring(L, 3, "failed"), .exit_status = (int)luaL_optinteger(L, 2, SQTT_EXIT_ERROR)};
    lua_pushvalue(L, 1);
    raise_with(L, facts);
}

static int error_to_string(lua_State *L) {
    lua_getfield(L, 1, "message");
    return 1;
}

static int concatenate(lua_State *L) {
    luaL_tolstring(L, 1, NULL);
    luaL_tolstring(L, 2, NULL);
    lua_concat(L, 2);
    return 1;
}

static int call_on_message(lua_State *L) {
    luaL_tolstring(L, 1, NULL);
    lua_replace(L, 1);
    lua_pushvalue(L, lua_upvalueindex(1));
    lua_insert(L, 1);
    lua_call(L, lua_gettop(L) - 1, LUA_MULTRET);
    return lua_gettop(L);
}

/* So that `raised:find "..."` works, whoever raised it. */
static int string_method(lua_State *L) {
    lua_pushliteral(L, "");
    lua_pushvalue(L, 2);
    if (lua_gettable(L, -2) == LUA_TFUNCTION)
        lua_pushcclosure(L, call_on_message, 1);
    return 1;
}

static int is_error(lua_State *L) {
    lua_pushboolean(L, is_our_error(L, 1));
    return 1;
}

static int unknown(lua_State *L) {
    luaL_checktype(L, 3, LUA_TTABLE);
    bool list_all = lua_toboolean(L, 4);
    lua_settop(L, 3);
    raise_unknown(L, luaL_checkstring(L, 1), luaL_checkstring(L, 2), list_all);
}

static int nearest(lua_State *L) {
    luaL_checktype(L, 2, LUA_TTABLE);
    push_nearest(L, luaL_checkstring(L, 1), 2);
    return 1;
}

void open_errors(lua_State *L) {
    static const luaL_Reg functions[] = {{"is_error", is_error}, {"fail", fail_plainly}, {"misuse", misuse},
                                         {"nearest", nearest},   {"unknown", unknown},   {NULL, NULL}};
    static const luaL_Reg metamethods[] = {
        {"__tostring", error_to_string}, {"__concat", concatenate}, {"__index", string_method}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    luaL_newmetatable(L, ERROR_TYPE);
    luaL_setfuncs(L, metamethods, 0);
    lua_pop(L, 1);
}
