/* Functions on strings: escaping, demangling, and raising errors for the Lua library. */
#include "analysis/matrix_cycles.h"
#include "base/demangler.h"
#include "base/escape.h"
#include "bind/bind.h"
#include "trace/opcodes.h"

static int escape(lua_State *L) {
    size_t length;
    const char *bytes = luaL_checklstring(L, 1, &length);
    Buffer *escaped = push_buffer(L);
    escape_add(escaped, (Escape)lua_tointeger(L, lua_upvalueindex(1)), bytes, length);
    if (escaped->failed)
        raise_memory(L);
    lua_pushlstring(L, escaped->bytes, escaped->length);
    return 1;
}

static int demangle_symbol(lua_State *L) {
    const Text *symbol = check_text(L, 1), *name;
    if (!demangle(context_of(L), symbol, &name))
        raise_memory(L);
    push_text(L, name ? name : symbol);
    return 1;
}

/* (instruction, architecture); nil if it is not known there. */
static int nominal_cycles(lua_State *L) {
    CodeRow row = {.text = check_text(L, 1)};
    if (!classify_instruction(context_of(L), &row))
        raise_memory(L);
    int64_t cycles = matrix_cycles(&row, check_text(L, 2), NULL);
    lua_pushinteger(L, cycles);
    return cycles != MISSING;
}

static int misuse(lua_State *L) {
    raise_usage(L, "%s", luaL_checkstring(L, 1));
}

static int fail_plainly(lua_State *L) {
    luaL_checkstring(L, 1);
    lua_settop(L, 1);
    raise_final_message(L);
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

void open_text(lua_State *L) {
    static const luaL_Reg functions[] = {{"demangle", demangle_symbol},
                                         {"fail", fail_plainly},
                                         {"matrix_cycles", nominal_cycles},
                                         {"misuse", misuse},
                                         {"nearest", nearest},
                                         {"unknown", unknown},
                                         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    lua_newtable(L);
    for (int i = 0; i < ESCAPE_COUNT; i++) {
        lua_pushinteger(L, i);
        lua_pushcclosure(L, escape, 1);
        lua_setfield(L, -2, ESCAPE_NAMES[i]);
    }
    lua_setfield(L, -2, "escape");
}
