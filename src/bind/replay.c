/* The native half of lua/sqtt/replay.lua, which checks what a script gives it. */
#include "query/replay.h"

#include "bind/capture.h"
#include "bind/table.h"

enum { CAPTURE = 1, CHANGES, SETTING };

/* The edit is on top of the stack: its kind, its amount and its line. */
static LineEdit read_edit(lua_State *L) {
    int edit = lua_gettop(L);
    luaL_checktype(L, edit, LUA_TTABLE);
    for (int i = 1; i <= 3; i++)
        lua_rawgeti(L, edit, i);
    LineEdit own = {(EditKind)luaL_checkoption(L, edit + 1, NULL, EDIT_NAMES), lua_tonumber(L, edit + 2),
                    lua_tointeger(L, edit + 3)};
    lua_settop(L, edit - 1);
    return own;
}

/* What it leaves on the stack must stay until the question is answered. */
static ReplayRequest read_changes(lua_State *L) {
    luaL_checktype(L, CHANGES, LUA_TTABLE);
    size_t count = lua_rawlen(L, CHANGES), edit_count = 0;
    luaL_argcheck(L, count, CHANGES, "must have a change");
    for (size_t i = 1; i <= count; i++, lua_pop(L, 1)) {
        luaL_argcheck(L, lua_rawgeti(L, CHANGES, (lua_Integer)i) == LUA_TTABLE, CHANGES, "must hold lists");
        edit_count += lua_rawlen(L, -1);
    }
    Change *changes = push_box(L, count * sizeof(Change), NULL);
    LineEdit *next = push_box(L, (edit_count + 1) * sizeof(LineEdit), NULL);
    for (size_t i = 0; i < count; i++, lua_pop(L, 1)) {
        lua_rawgeti(L, CHANGES, (lua_Integer)i + 1);
        changes[i].first = next;
        for (size_t at = 1, length = lua_rawlen(L, -1); at <= length; at++) {
            lua_rawgeti(L, -1, (lua_Integer)at);
            *next++ = read_edit(L);
        }
        changes[i].end = next;
    }
    return (ReplayRequest){.changes = changes, .change_count = count};
}

/* (capture, changes, budget) */
static int replay(lua_State *L) {
    sqtt_error err;
    Capture *capture = check_capture(L, CAPTURE);
    int64_t budget = luaL_checkinteger(L, SETTING);
    ReplayRequest request = read_changes(L);
    request.budget = budget;
    Table **place = push_table(L);
    return return_table(L, *place = query_replay(capture, &request, &err), &err);
}

/* (capture, changes, whether the reading is the hopeful one) */
static int predict(lua_State *L) {
    sqtt_error err;
    Capture *capture = check_capture(L, CAPTURE);
    ReplayReading reading = lua_toboolean(L, SETTING) ? READING_HOPEFUL : READING_CAUTIOUS;
    ReplayRequest request = read_changes(L);
    request.reading = reading;
    Table **place = push_table(L);
    return return_table(L, *place = query_prediction(capture, &request, &err), &err);
}

void open_replay(lua_State *L) {
    static const luaL_Reg functions[] = {{"predict", predict}, {"replay", replay}, {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
}
