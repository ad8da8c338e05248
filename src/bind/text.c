/* Functions on strings: escaping, demangling, reading JSON, the locale, and raising errors for the Lua library. */
#include <langinfo.h>
#include <locale.h>

#include "base/demangler.h"
#include "base/escape.h"
#include "bind/bind.h"
#include "decode/matrix_cycles.h"
#include "decode/opcodes.h"
#include "read/json.h"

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

typedef struct {
    Json json;
    Window window;
    bool is_open;
    sqtt_error err;
} Decoding;

static void free_decoding(void *contents) {
    Decoding *decoding = contents;
    if (decoding->is_open)
        json_close(&decoding->json);
    window_free(&decoding->window);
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
    Decoding *decoding = push_scratch(L, sizeof *decoding, free_decoding);
    json_open_memory(&decoding->json, name, bytes, length, &decoding->window, &decoding->err);
    decoding->is_open = true;
    push_json(L, &decoding->json, 0);
    json_expect_end(&decoding->json);
    if (decoding->json.failed)
        raise_error(L, &decoding->err);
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

typedef struct {
    locale_t own, earlier;
} LocaleChange;

static void restore_locale(void *contents) {
    const LocaleChange *change = contents;
    if (!change->own)
        return;
    /* The collector can come late, and on another thread. */
    if (uselocale((locale_t)0) == change->own)
        uselocale(change->earlier);
    freelocale(change->own);
}

/* Until the result is closed, this thread writes numbers and orders text as the C locale does. */
static int plain_locale(lua_State *L) {
    LocaleChange *change = push_box(L, sizeof *change, restore_locale);
    if (!strcmp(nl_langinfo(_NL_LOCALE_NAME(LC_NUMERIC)), "C") && !strcmp(nl_langinfo(_NL_LOCALE_NAME(LC_COLLATE)), "C"))
        return 1;
    if (!(change->own = newlocale(LC_ALL_MASK, "C", (locale_t)0)))
        raise_memory(L);
    change->earlier = uselocale(change->own);
    return 1;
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
    static const luaL_Reg functions[] = {{"decode_json", decode_json}, {"demangle", demangle_symbol},
                                         {"fail", fail_plainly},       {"matrix_cycles", nominal_cycles},
                                         {"misuse", misuse},           {"nearest", nearest},
                                         {"unknown", unknown}, {"plain_locale", plain_locale},         {NULL, NULL}};
    luaL_setfuncs(L, functions, 0);
    lua_newtable(L);
    for (int i = 0; i < ESCAPE_COUNT; i++) {
        lua_pushinteger(L, i);
        lua_pushcclosure(L, escape, 1);
        lua_setfield(L, -2, ESCAPE_NAMES[i]);
    }
    lua_setfield(L, -2, "escape");
    lua_pushlightuserdata(L, NULL);
    lua_setfield(L, -2, "null");
}
