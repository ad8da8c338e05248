/* The Capture object: opening, narrowing and closing. Its user value is the table of its options. */
#include "bind/capture.h"

static Capture **check_place(lua_State *L, int index) {
    Capture **place = luaL_testudata(L, index, CAPTURE_TYPE);
    if (!place)
        raise_usage(L, "expected a Capture, got %s; call methods with ':'", luaL_typename(L, index));
    return place;
}

Capture *check_any_capture(lua_State *L, int index) {
    Capture *capture = *check_place(L, index);
    if (!capture)
        raise_usage(L, "the capture is closed");
    return capture;
}

Capture *check_capture(lua_State *L, int index) {
    Capture *capture = check_any_capture(L, index);
    if (is_closed(&capture->state))
        raise_usage(L, "the capture is closed");
    return capture;
}

static int close_capture(lua_State *L) {
    Capture *capture = *check_place(L, 1);
    if (capture)
        capture_close(capture);
    return 0;
}

/* Its tables may outlive the object, so this does not close it. */
static int release_capture(lua_State *L) {
    Capture **place = check_place(L, 1);
    capture_release(*place);
    *place = NULL;
    return 0;
}

Capture **push_capture(lua_State *L, int given, int parent) {
    Capture **place = (Capture **)lua_newuserdatauv(L, sizeof(Capture *), 1);
    int object = lua_gettop(L);
    *place = NULL;
    luaL_setmetatable(L, CAPTURE_TYPE);
    if (parent)
        lua_getiuservalue(L, parent, 1);
    lua_newtable(L);
    if (parent)
        copy_open_options(L, object + 1);
    copy_open_options(L, given);
    lua_setiuservalue(L, object, 1);
    lua_settop(L, object);
    return place;
}

static int open_inputs(lua_State *L) {
    sqtt_error err;
    CaptureOptions *options = push_open_options(L, 2);
    size_t count;
    const Text *const *paths = push_texts(L, 1, &count);
    if (!count)
        raise_usage(L, "sqtt.open needs the path of a capture");
    const char **inputs = push_box(L, count * sizeof(char *), NULL);
    for (size_t i = 0; i < count; i++)
        inputs[i] = paths[i]->bytes;
    Capture **place = push_capture(L, 2, 0);
    if (!(*place = capture_open(context_of(L), inputs, count, options, &err)))
        raise_error(L, &err);
    return 1;
}

/* Also gives whether the view reads for itself, and so has diagnostics that the capture lacks. */
static int view(lua_State *L) {
    sqtt_error err;
    Capture *capture = check_capture(L, 1);
    CaptureOptions *options = push_open_options(L, 2);
    Capture **place = push_capture(L, 2, 1);
    if (!(*place = capture_view(capture, options, &err)))
        raise_error(L, &err);
    lua_pushboolean(L, (*place)->inputs != capture->inputs);
    return 2;
}

/* A copy each time, so that nothing can change them. */
static bool push_property(lua_State *L) {
    if (lua_type(L, 2) != LUA_TSTRING || strcmp(lua_tostring(L, 2), "options") != 0)
        return false;
    lua_getiuservalue(L, 1, 1);
    lua_newtable(L);
    copy_open_options(L, lua_gettop(L) - 1);
    return true;
}

/* Gives the files that it found, and its trace folders, even if it is closed. */
static int found_paths(lua_State *L) {
    const Capture *capture = *check_place(L, 1);
    luaL_argcheck(L, capture, 1, "the capture is gone");
    const Discovery *found = capture->found;
    const IntMap *sources = &capture->inputs->sources.read;
    lua_newtable(L);
    for (size_t i = 0; i < found->paths.count; i++) {
        lua_pushstring(L, found->paths.items[i]);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    for (size_t i = 0; sources->entries && i <= sources->mask; i++) {
        const Text *path = (const Text *)(uintptr_t)sources->entries[i].value;
        lua_pushstring(L, path ? path->bytes : NULL);
        lua_rawseti(L, -2, luaL_len(L, -2) + 1);
    }
    lua_newtable(L);
    for (size_t i = 0; i < found->folders.count; i++) {
        lua_pushstring(L, found->folders.items[i].decoded);
        lua_rawseti(L, -2, luaL_len(L, -2) + 1);
    }
    return 2;
}

/* (folder, path) */
static int has_member(lua_State *L) {
    sqtt_error err;
    bool is_member;
    if (!folder_has_member(context_of(L), luaL_checkstring(L, 1), luaL_checkstring(L, 2), &is_member, &err))
        raise_error(L, &err);
    lua_pushboolean(L, is_member);
    return 1;
}

void open_capture(lua_State *L) {
    static const luaL_Reg metamethods[] = {{"__gc", release_capture}, {"__close", close_capture}, {NULL, NULL}};
    static const luaL_Reg methods[] = {{"close", close_capture}, {NULL, NULL}};
    static const char *const properties[] = {"options", NULL};
    static const Class class = {CAPTURE_TYPE, metamethods, methods, push_property, properties};
    static const luaL_Reg functions[] = {{"folder_has_member", has_member},
                                         {"found_paths", found_paths},
                                         {"open", open_inputs},
                                         {"view", view},
                                         {NULL, NULL}};
    define_class(L, &class);
    lua_getfield(L, -1, "Capture");
    add_questions(L);
    lua_pop(L, 1);
    luaL_setfuncs(L, functions, 0);
    open_open_options(L);
    open_replay(L);
}
