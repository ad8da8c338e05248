/* Moving values between C and Lua. */
#include "bind/bind.h"

#define BOX_TYPE "sqtt.Box"
#define CONTEXT_KEY "sqtt.context"
#define STRINGS_KEY "sqtt.strings"

typedef struct {
    void (*release)(void *contents);
    _Alignas(void *) char contents[];
} Box;

static int close_box(lua_State *L) {
    Box *box = luaL_checkudata(L, 1, BOX_TYPE);
    if (box->release)
        box->release(box->contents);
    box->release = NULL;
    return 0;
}

void *push_box(lua_State *L, size_t size, void (*release)(void *contents)) {
    Box *box = lua_newuserdatauv(L, sizeof *box + size, 0);
    memset(box, 0, sizeof *box + size);
    if (luaL_newmetatable(L, BOX_TYPE))
        luaL_setfuncs(L, (const luaL_Reg[]){{"__gc", close_box}, {"__close", close_box}, {NULL, NULL}}, 0);
    lua_setmetatable(L, -2);
    box->release = release;
    return box->contents;
}

void *push_scratch(lua_State *L, size_t size, void (*release)(void *contents)) {
    void *contents = push_box(L, size, release);
    lua_toclose(L, -1);
    return contents;
}

static void free_boxed_map(void *contents) {
    intmap_free(contents);
}

IntMap *push_map(lua_State *L) {
    return push_scratch(L, sizeof(IntMap), free_boxed_map);
}

static void free_boxed_buffer(void *contents) {
    buffer_free(contents);
}

Buffer *push_buffer(lua_State *L) {
    return push_scratch(L, sizeof(Buffer), free_boxed_buffer);
}

void account_for(lua_State *L, size_t bytes) {
    enum { NEGLIGIBLE = 256 << 10, MOST_KILOBYTES = 1 << 20 };
    size_t *owed = &context_of(L)->uncollected_bytes;
    if ((*owed += bytes) < NEGLIGIBLE || lua_gc(L, LUA_GCISRUNNING) != 1)
        return;
    int kilobytes = (int)min_size(*owed >> 10, MOST_KILOBYTES);
    *owed = 0;
    lua_gc(L, LUA_GCSTEP, kilobytes);
}

void warn_user(lua_State *L, Chars message) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_getfield(L, -1, "sqtt.runtime");
    lua_getfield(L, -1, "warn");
    lua_pushlstring(L, message.start, chars_length(message));
    lua_call(L, 1, 0);
    lua_pop(L, 2);
}

static void release_context(void *contents) {
    context_release(*(Context **)contents);
    *(Context **)contents = NULL;
}

void adopt_context(lua_State *L, Context *context) {
    if (lua_getfield(L, LUA_REGISTRYINDEX, CONTEXT_KEY) == LUA_TNIL) {
        Context **place = push_box(L, sizeof(Context *), release_context);
        if (!(*place = context ? context_retain(context) : context_new()))
            raise_memory(L);
        lua_setfield(L, LUA_REGISTRYINDEX, CONTEXT_KEY);
    }
    lua_pop(L, 1);
}

Context *context_of(lua_State *L) {
    lua_getfield(L, LUA_REGISTRYINDEX, CONTEXT_KEY);
    Context *context = *(Context **)((Box *)lua_touserdata(L, -1))->contents;
    lua_pop(L, 1);
    if (!context)
        raise_usage(L, "the Lua state is closing");
    return context;
}

const Text *check_text(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TSTRING)
        raise_usage(L, "expected a string, got %s", luaL_typename(L, index));
    size_t length;
    const char *bytes = lua_tolstring(L, index, &length);
    const Text *text = intern(context_of(L), bytes, length);
    if (!text)
        raise_memory(L);
    return text;
}

void push_text(lua_State *L, const Text *text) {
    if (text)
        lua_pushlstring(L, text->bytes, text->length);
    else
        lua_pushnil(L);
}

size_t check_list(lua_State *L, int index) {
    index = lua_absindex(L, index);
    lua_Integer count = 0, last = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        lua_Integer position = lua_isinteger(L, -2) ? lua_tointeger(L, -2) : 0;
        count += position > 0;
        last = max_i64(last, position);
    }
    if (count == last)
        return (size_t)count;
    lua_Integer hole = 1;
    for (; lua_rawgeti(L, index, hole) != LUA_TNIL; hole++)
        lua_pop(L, 1);
    raise_usage(L, "item %lld of the list is nil", (long long)hole);
}

const Text *const *push_texts(lua_State *L, int index, size_t *count) {
    index = lua_absindex(L, index);
    bool is_list = lua_istable(L, index);
    *count = is_list ? check_list(L, index) : (size_t)!lua_isnil(L, index);
    const Text **texts = push_box(L, *count * sizeof(Text *), NULL);
    for (size_t i = 0; i < *count; i++) {
        if (is_list)
            lua_rawgeti(L, index, (lua_Integer)i + 1);
        texts[i] = check_text(L, is_list ? -1 : index);
        lua_pop(L, is_list);
    }
    return texts;
}

void call_sink(lua_State *L, int argument_count) {
    lua_call(L, argument_count, 2);
    if (!lua_toboolean(L, -2) && !lua_isnil(L, -1)) {
        sqtt_error err;
        error_set(&err, SQTT_ERROR_IO, "cannot write: %s", luaL_tolstring(L, -1, NULL));
        raise_error(L, &err);
    }
    lua_pop(L, 2);
}

void push_string_cache(lua_State *L) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, STRINGS_KEY);
}

void push_cell(lua_State *L, int strings, ColumnType type, Cell cell) {
    if (is_missing(cell)) {
        lua_pushnil(L);
    } else if (type == TYPE_INTEGER) {
        lua_pushinteger(L, cell.integer);
    } else if (type == TYPE_TEXT) {
        /* Lua would copy a long string on every push. */
        if (lua_rawgeti(L, strings, cell.text->id) == LUA_TNIL) {
            push_text(L, cell.text);
            lua_copy(L, -1, -2);
            lua_rawseti(L, strings, cell.text->id);
        }
    } else if (type == TYPE_REAL) {
        lua_pushnumber(L, cell.real);
    } else if (type == TYPE_BOOLEAN) {
        lua_pushboolean(L, cell.integer != 0);
    } else {
        lua_createtable(L, (int)cell.words->count, 0);
        for (uint32_t i = 0; i < cell.words->count; i++) {
            lua_pushinteger(L, cell.words->items[i]);
            lua_rawseti(L, -2, (lua_Integer)i + 1);
        }
    }
}

void append_names(lua_State *L, const char *const *names) {
    for (; names && *names; names++) {
        if (!**names)
            continue;
        lua_pushstring(L, *names);
        lua_rawseti(L, -2, (lua_Integer)lua_rawlen(L, -2) + 1);
    }
}

int check_choice(lua_State *L, int index, const char *what, const char *const *choices) {
    const char *name = luaL_tolstring(L, index, NULL);
    for (int i = 0; choices[i]; i++) {
        if (!strcmp(name, choices[i])) {
            lua_pop(L, 1);
            return i;
        }
    }
    lua_newtable(L);
    append_names(L, choices);
    raise_unknown(L, what, name, true);
}

void check_options(lua_State *L, int index, const char *const *keys) {
    if (lua_gettop(L) < index)
        lua_settop(L, index);
    if (lua_isnil(L, index)) {
        lua_newtable(L);
        lua_replace(L, index);
    }
    if (!lua_istable(L, index))
        raise_usage(L, "expected a table of options, got %s", luaL_typename(L, index));
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1))
        check_choice(L, -2, "option", keys);
}

bool option_flag(lua_State *L, int index, const char *key) {
    lua_getfield(L, index, key);
    bool value = lua_toboolean(L, -1);
    lua_pop(L, 1);
    return value;
}

const Text *option_text(lua_State *L, int index, const char *key) {
    int type = lua_getfield(L, index, key);
    if (type != LUA_TNIL && type != LUA_TSTRING)
        raise_usage(L, "'%s' must be a string, not a %s", key, lua_typename(L, type));
    const Text *text = type == LUA_TNIL ? NULL : check_text(L, -1);
    lua_pop(L, 1);
    return text;
}

int option_choice(lua_State *L, int index, const char *key, const char *const *choices) {
    const char *what = lua_pushfstring(L, "value of '%s' named", key);
    int choice = lua_getfield(L, index, key) == LUA_TNIL ? 0 : check_choice(L, -1, what, choices);
    lua_pop(L, 2);
    return choice;
}

int push_sorted_keys(lua_State *L, int index) {
    index = lua_absindex(L, index);
    int count = 0;
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, index); count++) {
        lua_pop(L, 1);
        if (lua_type(L, -1) != LUA_TSTRING)
            raise_usage(L, "expected a table whose keys are names, but one key is a %s", luaL_typename(L, -1));
        int at = count;
        for (; at && lua_rawgeti(L, -2, at) && strcmp(lua_tostring(L, -1), lua_tostring(L, -2)) > 0; at--)
            lua_rawseti(L, -3, at + 1);
        lua_pop(L, at > 0);
        lua_pushvalue(L, -1);
        lua_rawseti(L, -3, at + 1);
    }
    return count;
}

static int index_object(lua_State *L) {
    const Class *class = lua_touserdata(L, lua_upvalueindex(2));
    lua_pushvalue(L, 2);
    if (lua_rawget(L, lua_upvalueindex(1)) != LUA_TNIL || (class->push_property && class->push_property(L)))
        return 1;
    const char *name = luaL_tolstring(L, 2, NULL),
               *what = lua_pushfstring(L, "%s member", strchr(class->name, '.') + 1);
    push_sorted_keys(L, lua_upvalueindex(1));
    append_names(L, class->properties);
    raise_unknown(L, what, name, false);
}

void define_class(lua_State *L, const Class *class) {
    luaL_newmetatable(L, class->name);
    luaL_setfuncs(L, class->metamethods, 0);
    lua_newtable(L);
    append_names(L, class->properties);
    lua_setfield(L, -2, "properties");
    luaL_getsubtable(L, -1, "methods");
    luaL_setfuncs(L, class->methods, 0);
    lua_pushvalue(L, -1);
    lua_setfield(L, -4, strchr(class->name, '.') + 1);
    lua_pushlightuserdata(L, (void *)class);
    lua_pushcclosure(L, index_object, 2);
    lua_setfield(L, -2, "__index");
    lua_pop(L, 1);
}
