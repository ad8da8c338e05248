/* Functions on strings: escaping, demangling, and what is known of an instruction or an architecture. */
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
    int64_t cycles = matrix_cycles(&row, (MatrixModel){.architectures = architectures_named(luaL_checkstring(L, 2))});
    lua_pushinteger(L, cycles);
    return cycles > 0;
}

static int find_in_catalogue(lua_State *L) {
    Chars lines = catalogue_lines(luaL_checkstring(L, 1));
    lua_pushlstring(L, lines.start, chars_length(lines));
    return 1;
}

static int split_chain(lua_State *L) {
    const char *rest = luaL_optstring(L, 1, NULL);
    lua_newtable(L);
    for (Chars location; chain_next(&rest, &location); lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1))
        lua_pushlstring(L, location.start, chars_length(location));
    return 1;
}

static int list_architectures(lua_State *L) {
    Architectures named = lua_isnoneornil(L, 1) ? ~0U : architectures_named(luaL_checkstring(L, 1));
    lua_newtable(L);
    for (int i = 0; i < ARCHITECTURE_COUNT; i++) {
        if (named >> i & 1) {
            lua_pushstring(L, ARCHITECTURE_NAMES[i]);
            lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
        }
    }
    return 1;
}

void open_text(lua_State *L) {
    static const luaL_Reg functions[] = {{"architectures", list_architectures}, {"catalogue_lines", find_in_catalogue},
                                         {"demangle", demangle_symbol},         {"inline_chain", split_chain},
                                         {"matrix_cycles", nominal_cycles},     {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    lua_newtable(L);
    for (int i = 0; i < ESCAPE_COUNT; i++) {
        lua_pushinteger(L, i);
        lua_pushcclosure(L, escape, 1);
        lua_setfield(L, -2, ESCAPE_NAMES[i]);
    }
    lua_setfield(L, -2, "escape");
}
