/* Functions on strings: escaping, demangling, searching, and chains of inlined calls. */
#include "base/demangler.h"
#include "base/escape.h"
#include "base/expression.h"
#include "bind/bind.h"
#include "trace/code.h"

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

static int split_chain(lua_State *L) {
    const char *rest = luaL_optstring(L, 1, NULL);
    lua_newtable(L);
    for (Chars location; chain_next(&rest, &location); lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1))
        lua_pushlstring(L, location.start, chars_length(location));
    return 1;
}

typedef struct {
    regex_t regex;
    bool is_compiled;
} TextSearch;

static void free_search(void *search) {
    if (((TextSearch *)search)->is_compiled)
        regfree(&((TextSearch *)search)->regex);
}

static int search_text(lua_State *L) {
    const char *text = luaL_checkstring(L, 1);
    const TextSearch *search = lua_touserdata(L, lua_upvalueindex(2));
    lua_pushboolean(L, regex_finds(&search->regex, text));
    return 1;
}

static int compile_search(lua_State *L) {
    sqtt_error err;
    const char *pattern = luaL_checkstring(L, 1);
    TextSearch *search = push_box(L, sizeof(TextSearch), free_search);
    if (!(search->is_compiled = regex_compile(&search->regex, pattern, &err)))
        raise_error(L, &err);
    lua_pushlightuserdata(L, search);
    lua_pushcclosure(L, search_text, 2);
    return 1;
}

void open_text(lua_State *L) {
    static const luaL_Reg functions[] = {
        {"demangle", demangle_symbol}, {"inline_chain", split_chain}, {"regex", compile_search}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    lua_newtable(L);
    for (int i = 0; i < ESCAPE_COUNT; i++) {
        lua_pushinteger(L, i);
        lua_pushcclosure(L, escape, 1);
        lua_setfield(L, -2, ESCAPE_NAMES[i]);
    }
    lua_setfield(L, -2, "escape");
}
