/* Functions on strings: escaping, demangling, and the cycles of a matrix instruction. */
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
    int64_t cycles = matrix_cycles(&row, (MatrixModel){.architecture = check_text(L, 2)});
    lua_pushinteger(L, cycles);
    return cycles != MISSING;
}

void open_text(lua_State *L) {
    luaL_setfuncs(L, (const luaL_Reg[]){{"demangle", demangle_symbol}, {"matrix_cycles", nominal_cycles}, {NULL, NULL}},
                  0);
    lua_newtable(L);
    for (int i = 0; i < ESCAPE_COUNT; i++) {
        lua_pushinteger(L, i);
        lua_pushcclosure(L, escape, 1);
        lua_setfield(L, -2, ESCAPE_NAMES[i]);
    }
    lua_setfield(L, -2, "escape");
}
