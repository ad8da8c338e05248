/* Reads the options of sqtt.open and Capture:view, and tells the Lua library which there are. */
#include <math.h>

#include "bind/capture.h"
#include "bind/table.h"

static void set_from_text(lua_State *L, CaptureOptions *options, const OpenOption *option, const char *text) {
    sqtt_error err;
    if (!options_set(options, context_of(L), option, text, &err))
        raise_error(L, &err);
}

static void read_place(lua_State *L, int value, const OpenOption *option, CaptureOptions *options) {
    const Table *columns = push_wave_columns(L);
    lua_pushstring(L, option->name);
    read_condition(L, value, columns, check_column(L, columns, -1), &options->places);
}

static void read_domain_names(lua_State *L, int value, CaptureOptions *options) {
    size_t count;
    const Text *const *names = push_texts(L, value, &count);
    if (!count)
        raise_usage(L, "'domain' is an empty list");
    for (size_t i = 0; i < count; i++)
        if (!vec_push(&options->domain_names, names[i]))
            raise_memory(L);
}

/* A number below 1 asks for the default. */
static void read_count(lua_State *L, int value, const OpenOption *option, CaptureOptions *options) {
    lua_Number count = lua_tonumber(L, value);
    if (lua_toboolean(L, value) && !lua_isnumber(L, value))
        raise_usage(L, "'%s' must be a whole number", option->name);
    set_from_text(L, options, option, lua_pushfstring(L, "%d", count >= 1 ? (int)fmin(count, INT32_MAX) : 0));
}

/* { a = 1 } stands for "a=1". */
static void read_pairs(lua_State *L, int value, const OpenOption *option, CaptureOptions *options) {
    for (lua_pushnil(L); lua_next(L, value); lua_pop(L, 3)) {
        const Text *key = check_text(L, -2);
        set_from_text(L, options, option, lua_pushfstring(L, "%s=%s", key->bytes, luaL_tolstring(L, -1, NULL)));
    }
}

static void read_option(lua_State *L, int table, const char *key, const OpenOption *option, CaptureOptions *options) {
    int value = lua_gettop(L);
    size_t count;
    options->given |= option_bit(option);
    switch (option->kind) {
    case OPTION_FLAG:
        if (lua_toboolean(L, value))
            set_from_text(L, options, option, NULL);
        break;
    case OPTION_COUNT:
        read_count(L, value, option, options);
        break;
    case OPTION_CHOICE:
        set_from_text(L, options, option, option->choices[option_choice(L, table, key, option->choices)]);
        break;
    case OPTION_PLACES:
        read_place(L, value, option, options);
        break;
    case OPTION_TEXTS:
    case OPTION_REGIONS:
        if (lua_istable(L, value) && !lua_rawlen(L, value)) {
            read_pairs(L, value, option, options);
            break;
        }
        for (const Text *const *text = push_texts(L, value, &count); count--; text++)
            set_from_text(L, options, option, (*text)->bytes);
        break;
    default:
        if (option->offset == offsetof(CaptureOptions, domain) && lua_istable(L, value))
            read_domain_names(L, value, options);
        else
            set_from_text(L, options, option, option_text(L, table, key)->bytes);
    }
}

static void check_names(lua_State *L, int index) {
    const char *names[2 * 32 + 1], **next = names;
    for (const OpenOption *option = OPEN_OPTIONS; option->name; option++) {
        *next++ = option->name;
        *next = option->alias;
        next += option->alias != NULL;
    }
    *next = NULL;
    check_options(L, index, names);
}

static void free_boxed_options(void *contents) {
    options_free(contents);
}

/* Pushes the value of an option, and gives the key that it has; or pushes nothing, and gives NULL. */
static const char *push_value(lua_State *L, int index, const OpenOption *option) {
    for (const char *const *key = (const char *const[]){option->name, option->alias, NULL}; *key; key++) {
        if (lua_getfield(L, index, *key) != LUA_TNIL)
            return *key;
        lua_pop(L, 1);
    }
    return NULL;
}

CaptureOptions *push_open_options(lua_State *L, int index) {
    check_names(L, index);
    CaptureOptions *options = push_scratch(L, sizeof *options, free_boxed_options);
    int top = lua_gettop(L);
    for (const OpenOption *option = OPEN_OPTIONS; option->name; option++, lua_settop(L, top)) {
        const char *key = push_value(L, index, option);
        if (key)
            read_option(L, index, key, option, options);
    }
    return options;
}

/* Replaces the value on top of the stack. No option nests deeper than a list in a condition. */
static void copy_tables(lua_State *L, int depth) {
    if (!lua_istable(L, -1) || !depth)
        return;
    luaL_checkstack(L, 5, NULL);
    lua_newtable(L);
    for (lua_pushnil(L); lua_next(L, -3);) {
        copy_tables(L, depth - 1);
        lua_pushvalue(L, -2);
        lua_insert(L, -2);
        lua_rawset(L, -4);
    }
    lua_remove(L, -2);
}

void copy_open_options(lua_State *L, int from) {
    for (const OpenOption *option = OPEN_OPTIONS; option->name; option++) {
        if (!push_value(L, from, option))
            continue;
        copy_tables(L, 2);
        lua_setfield(L, -2, option->name);
    }
}

static int check_open_options(lua_State *L) {
    push_open_options(L, 1);
    return 0;
}

static void set_string(lua_State *L, const char *key, const char *value) {
    lua_pushstring(L, value);
    lua_setfield(L, -2, key);
}

/* As lua/sqtt/options.lua declares the other options of the command line. */
static void push_declaration(lua_State *L, const OpenOption *option) {
    static const char *const types[OPTION_REGIONS + 1] = {
        [OPTION_FLAG] = "flag", [OPTION_COUNT] = "integer", [OPTION_PLACES] = "numbers"};
    lua_newtable(L);
    lua_pushstring(L, option->name);
    lua_rawseti(L, -2, 1);
    set_string(L, "type", types[option->kind]);
    set_string(L, "help", option->help);
    set_string(L, "alias", option->alias);
    set_string(L, "flag", option->flag);
    set_string(L, "short", option->letter);
    set_string(L, "value", option->value);
    set_string(L, "group", option->effect == VIEW_NARROWS ? "filter" : "decoding");
    lua_pushboolean(L, option->kind == OPTION_TEXTS || option->kind == OPTION_REGIONS);
    lua_setfield(L, -2, "repeatable");
    if (option->kind == OPTION_COUNT) {
        lua_pushinteger(L, 1);
        lua_setfield(L, -2, "least");
    }
    if (option->choices) {
        lua_newtable(L);
        append_names(L, option->choices);
        lua_setfield(L, -2, "choices");
    }
}

static int list_open_options(lua_State *L) {
    lua_newtable(L);
    for (const OpenOption *option = OPEN_OPTIONS; option->name; option++) {
        push_declaration(L, option);
        lua_rawseti(L, -2, option - OPEN_OPTIONS + 1);
    }
    return 1;
}

void open_open_options(lua_State *L) {
    luaL_setfuncs(L,
                  (const luaL_Reg[]){
                      {"check_open_options", check_open_options}, {"open_options", list_open_options}, {NULL, NULL}},
                  0);
}
