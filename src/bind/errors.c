/* Error messages that name the script's line and suggest the nearest name. */
#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "bind/bind.h"

#define FINAL_MESSAGE "sqtt.final_message"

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

bool is_final_message(lua_State *L, int index) {
    index = lua_absindex(L, index);
    lua_getfield(L, LUA_REGISTRYINDEX, FINAL_MESSAGE);
    bool is_final = lua_isstring(L, -1) && lua_rawequal(L, -1, index);
    lua_pop(L, 1);
    return is_final;
}

void raise_final_message(lua_State *L) {
    lua_pushvalue(L, -1);
    lua_setfield(L, LUA_REGISTRYINDEX, FINAL_MESSAGE);
    raise_top(L);
}

static _Noreturn void raise_at_script(lua_State *L) {
    push_script_position(L);
    lua_insert(L, -2);
    lua_concat(L, 2);
    raise_final_message(L);
}

void raise_usage(lua_State *L, const char *format, ...) {
    char message[sizeof((sqtt_error){0}.message)];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    luaL_checkstack(L, 4, NULL);
    lua_pushstring(L, message);
    raise_at_script(L);
}

void raise_error(lua_State *L, const sqtt_error *err) {
    luaL_checkstack(L, 4, NULL);
    lua_pushstring(L, err->message);
    if (err->status == SQTT_ERROR_ARGUMENT)
        raise_at_script(L);
    raise_final_message(L);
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
    raise_at_script(L);
}
