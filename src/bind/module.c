/* require "sqtt": the native part, "sqtt.core", and the Lua library that completes it. */
#include <lualib.h>

#include "base/builtin.h"
#include "bind/bind.h"
#include "sqtt/lua.h"
#include "sqtt/version.h"

#define LIBRARY_FOLDER "lua/sqtt/"

static int read_builtin(lua_State *L) {
    const BuiltinFile *file = find_builtin(luaL_checkstring(L, 1));
    if (file)
        lua_pushlstring(L, (const char *)file->bytes, file->length);
    return file != NULL;
}

static int list_builtins(lua_State *L) {
    lua_newtable(L);
    for (const BuiltinFile *file = BUILTIN_FILES; file->path; file++) {
        lua_pushstring(L, file->path);
        lua_rawseti(L, -2, file - BUILTIN_FILES + 1);
    }
    return 1;
}

/* A cross-compiled build has no bytecode. */
static void load_library_file(lua_State *L, const BuiltinFile *file) {
    const BuiltinFile *compiled = find_builtin(lua_pushfstring(L, "%sc", file->path)),
                      *chunk = compiled ? compiled : file;
    const char *chunk_name = lua_pushfstring(L, LIBRARY_CHUNK "%s", file->path + strlen(LIBRARY_FOLDER));
    if (luaL_loadbuffer(L, (const char *)chunk->bytes, chunk->length, chunk_name) != LUA_OK)
        lua_error(L);
    lua_replace(L, -3);
    lua_pop(L, 1);
}

static int search_library(lua_State *L) {
    const char *name = luaL_gsub(L, luaL_checkstring(L, 1), ".", "/");
    const BuiltinFile *file = find_builtin(lua_pushfstring(L, "lua/%s.lua", name));
    if (file)
        load_library_file(L, file);
    return file != NULL;
}

static int open_core(lua_State *L) {
    adopt_context(L, NULL);
    lua_newtable(L);
    luaL_setfuncs(L, (const luaL_Reg[]){{"list_builtins", list_builtins}, {"read_builtin", read_builtin}, {NULL, NULL}},
                  0);
    lua_pushliteral(L, SQTT_VERSION);
    lua_setfield(L, -2, "version");
    open_errors(L);
    open_capture(L);
    open_table(L);
    open_profile(L);
    open_timeline(L);
    open_isa(L);
    open_text(L);
    open_json(L);
    open_locale(L);
    open_output(L);
    open_packing(L);
    open_protobuf(L);
    open_pprof(L);
    open_gzip(L);
    open_processes(L);
    open_sql(L);
    open_tensor(L);
    return 1;
}

/* Right after package.preload, so that a stray sqtt/ folder on package.path cannot stand in for the library. */
static void add_searcher(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    if (lua_getfield(L, -1, LUA_LOADLIBNAME) != LUA_TTABLE || lua_getfield(L, -1, "searchers") != LUA_TTABLE)
        luaL_error(L, "sqtt needs Lua's standard libraries; call luaL_openlibs first");
    for (lua_Integer i = (lua_Integer)lua_rawlen(L, -1); i >= 2; i--) {
        lua_rawgeti(L, -1, i);
        lua_rawseti(L, -2, i + 1);
    }
    lua_pushcfunction(L, search_library);
    lua_rawseti(L, -2, 2);
    lua_pop(L, 3);
}

int luaopen_sqtt(lua_State *L) {
    luaL_checkversion(L);
    add_searcher(L);
    luaL_requiref(L, "sqtt.core", open_core, false);
    load_library_file(L, find_builtin(LIBRARY_FOLDER "init.lua"));
    lua_call(L, 0, 1);
    return 1;
}
