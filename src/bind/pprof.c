/* sqtt.pprof: Profiles to and from pprof's format. */
#include "bind/table.h"
#include "model/fields.h"
#include "model/pprof_writer.h"

static void free_pprof(void *contents) {
    pprof_free(contents);
}

static void push_sample_types(lua_State *L, const Pprof *pprof, const char *name) {
    lua_newtable(L);
    for (int i = 0; i < (int)pprof->types.count; i++) {
        sqtt_error err;
        lua_newtable(L);
        push_text(L, pprof->types.items[i].name);
        lua_setfield(L, -2, "name");
        push_text(L, pprof->types.items[i].unit);
        lua_setfield(L, -2, "unit");
        Profile **place = push_profile(L);
        if (!(*place = profile_new(context_of(L), &err)) ||
            !pprof_add_to(pprof, (PprofColumns){i, NO_TYPE, NO_TYPE}, *place, name, &err))
            raise_error(L, &err);
        (*place)->unit = pprof->types.items[i].unit;
        return_profile(L, *place, &err);
        lua_setfield(L, -2, "profile");
        lua_rawseti(L, -2, i + 1);
    }
}

static int read_pprof(lua_State *L) {
    static const Field fields[] = {FIELD(TEXT, PprofFrame, name), FIELD(TEXT, PprofFrame, file),
                                   FIELD(INTEGER, PprofFrame, line)};
    sqtt_error err;
    size_t length;
    const char *bytes = luaL_checklstring(L, 1, &length), *name = luaL_optstring(L, 2, "the profile");
    Pprof *pprof = push_scratch(L, sizeof *pprof, free_pprof);
    if (!pprof_open(pprof, (Chars){bytes, bytes + length}, context_of(L), name, &err))
        raise_error(L, &err);
    push_sample_types(L, pprof, name);
    Table **place = push_table(L);
    *place = table_from_structs(context_of(L), &(Layout)LAYOUT(PprofFrame, fields), pprof->frames.items,
                                pprof->frames.count, &err);
    return return_table(L, *place, &err) + 1;
}

static void free_writer(void *contents) {
    pprof_writer_free(contents);
}

static const Text *text_member(lua_State *L, int index, const char *key) {
    lua_getfield(L, index, key);
    const Text *text = check_text(L, -1);
    lua_pop(L, 1);
    return text;
}

static void add_series(lua_State *L, PprofWriter *writer) {
    sqtt_error err;
    luaL_checktype(L, -1, LUA_TTABLE);
    int series = lua_gettop(L);
    SampleType type = {text_member(L, series, "name"), text_member(L, series, "unit")};
    int column = option_choice(L, series, "column", (const char *const[]){"self", "calls", "hits", NULL});
    lua_getfield(L, series, "profile");
    if (!pprof_writer_add(writer, type, check_profile(L, -1), (NodeFigure)column, &err))
        raise_error(L, &err);
    lua_settop(L, series - 1);
}

static PprofFrame locate(void *state, const Text *name) {
    lua_State *L = state;
    PprofFrame frame = {name, NULL, MISSING};
    if (lua_isnil(L, 2))
        return frame;
    lua_pushvalue(L, 2);
    push_text(L, name);
    lua_call(L, 1, 2);
    frame.file = lua_isnil(L, -2) ? NULL : check_text(L, -2);
    frame.line = lua_isinteger(L, -1) ? lua_tointeger(L, -1) : MISSING;
    lua_pop(L, 2);
    return frame;
}

static int write_pprof(lua_State *L) {
    luaL_checktype(L, 1, LUA_TTABLE);
    lua_settop(L, 2);
    PprofWriter *writer = push_scratch(L, sizeof *writer, free_writer);
    sqtt_error err;
    if (!(writer->tree = profile_new(context_of(L), &err)))
        raise_error(L, &err);
    for (size_t i = 1, count = check_list(L, 1); i <= count; i++) {
        lua_rawgeti(L, 1, (lua_Integer)i);
        add_series(L, writer);
    }
    if (!pprof_writer_encode(writer, locate, L, &err))
        raise_error(L, &err);
    lua_pushlstring(L, writer->out.bytes, writer->out.length);
    return 1;
}

void open_pprof(lua_State *L) {
    luaL_setfuncs(L, (const luaL_Reg[]){{"read_pprof", read_pprof}, {"write_pprof", write_pprof}, {NULL, NULL}}, 0);
}
