/* sqtt.json.decode */
#include "format/json.h"
#include "bind/bind.h"

typedef struct {
    Json json;
    Window window;
    bool is_open;
    sqtt_error err;
} Conversion;

static void free_decoding(void *contents) {
    Conversion *conversion = contents;
    if (conversion->is_open)
        json_close(&conversion->json);
    window_free(&conversion->window);
}

/* Pushes exactly one value, also after a fault. */
static void push_json(lua_State *L, Json *json, int depth) {
    luaL_checkstack(L, 4, NULL);
    int first = json_peek(json);
    if (depth > JSON_MAX_DEPTH) {
        json_fail(json, "values are nested more than %d deep", JSON_MAX_DEPTH);
        lua_pushnil(L);
    } else if (first == '[') {
        lua_newtable(L);
        lua_Integer count = 0;
        for (JsonList list = json_array(json); json_element(json, &list); lua_rawseti(L, -2, ++count))
            push_json(L, json, depth + 1);
    } else if (first == '{') {
        lua_newtable(L);
        for (JsonList members = json_object(json); json_member(json, &members); lua_rawset(L, -3)) {
            lua_pushlstring(L, json->text.bytes, json->text.length);
            push_json(L, json, depth + 1);
        }
    } else if (first == '"') {
        json_string(json);
        lua_pushlstring(L, json->text.bytes, json->text.length);
    } else if (first == 't' || first == 'f') {
        lua_pushboolean(L, json_boolean(json));
    } else if (json_null(json) || !json_number(json) || !lua_stringtonumber(L, json->text.bytes)) {
        lua_pushlightuserdata(L, NULL);
    }
}

static int decode_json(lua_State *L) {
    size_t length;
    const char *bytes = luaL_checklstring(L, 1, &length), *name = luaL_optstring(L, 2, "JSON text");
    Conversion *conversion = push_scratch(L, sizeof *conversion, free_decoding);
    json_open_memory(&conversion->json, name, bytes, length, &conversion->window, &conversion->err);
    conversion->is_open = true;
    push_json(L, &conversion->json, 0);
    json_expect_end(&conversion->json);
    if (conversion->json.failed)
        raise_error(L, &conversion->err);
    return 1;
}

void open_json(lua_State *L) {
    lua_pushcfunction(L, decode_json);
    lua_setfield(L, -2, "decode_json");
    lua_pushlightuserdata(L, NULL);
    lua_setfield(L, -2, "null");
}
