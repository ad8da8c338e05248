/* The Timeline object. */
#include "bind/table.h"

Timeline *push_timeline(lua_State *L) {
    Timeline *timeline = lua_newuserdatauv(L, sizeof *timeline, 0);
    *timeline = (Timeline){0};
    luaL_setmetatable(L, TIMELINE_TYPE);
    return timeline;
}

static Timeline *check_timeline(lua_State *L, int index) {
    Timeline *timeline = luaL_testudata(L, index, TIMELINE_TYPE);
    if (!timeline)
        raise_usage(L, "expected a Timeline, got %s; call methods with ':'", luaL_typename(L, index));
    if (!timeline->parts[TIMELINE_PART_COUNT - 1])
        raise_usage(L, "the Timeline is closed");
    return timeline;
}

static int release_timeline(lua_State *L) {
    timeline_clear(luaL_checkudata(L, 1, TIMELINE_TYPE));
    return 0;
}

static bool push_property(lua_State *L) {
    const Timeline *timeline = check_timeline(L, 1);
    const char *key = lua_type(L, 2) == LUA_TSTRING ? lua_tostring(L, 2) : "";
    if (!strcmp(key, "name"))
        push_text(L, timeline->name);
    else if (!strcmp(key, "unit"))
        push_text(L, timeline->unit);
    else if (!strcmp(key, "clock"))
        push_text(L, timeline->clock);
    else if (!strcmp(key, "origin"))
        lua_pushinteger(L, timeline->origin);
    else
        return false;
    return true;
}

static int part(lua_State *L) {
    const Timeline *timeline = check_timeline(L, 1);
    Table **place = push_table(L);
    *place = table_retain(timeline->parts[lua_tointeger(L, lua_upvalueindex(1))]);
    return 1;
}

static int window(lua_State *L) {
    sqtt_error err;
    const Timeline *timeline = check_timeline(L, 1);
    lua_Integer start = luaL_optinteger(L, 2, -MAX_CYCLE), stop = luaL_optinteger(L, 3, MAX_CYCLE);
    luaL_argcheck(L, start <= stop, 3, "the window ends before it starts");
    if (!timeline_window(timeline, start, stop, push_timeline(L), &err))
        raise_error(L, &err);
    return 1;
}

static int timeline_from_tables(lua_State *L) {
    sqtt_error err;
    const Text *name = check_text(L, 1), *unit = check_text(L, 2);
    luaL_checktype(L, 3, LUA_TTABLE);
    Timeline *timeline = push_timeline(L);
    timeline->name = name;
    timeline->unit = unit;
    for (int i = 0; i < TIMELINE_PART_COUNT; i++, lua_pop(L, 1))
        if (lua_getfield(L, 3, TIMELINE_PART_NAMES[i]) != LUA_TNIL)
            timeline->parts[i] = table_retain(check_table(L, -1));
    if (!timeline_complete(timeline, context_of(L), &err))
        raise_error(L, &err);
    return 1;
}

void open_timeline(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", release_timeline}, {"__close", release_timeline}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"window", window}, {NULL, NULL}};
    static const char *const properties[] = {"clock", "name", "origin", "unit", NULL};
    static const Class class = {TIMELINE_TYPE, metamethods, methods, push_property, properties};
    define_class(L, &class);
    lua_getfield(L, -1, "Timeline");
    for (int i = 0; i < TIMELINE_PART_COUNT; i++) {
        lua_pushinteger(L, i);
        lua_pushcclosure(L, part, 1);
        lua_setfield(L, -2, TIMELINE_PART_NAMES[i]);
    }
    lua_pop(L, 1);
    lua_pushcfunction(L, timeline_from_tables);
    lua_setfield(L, -2, "timeline_from_tables");
}
