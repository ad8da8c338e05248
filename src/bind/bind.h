/* What the Lua bindings share. Any Lua call can raise, so C resources live in boxes that Lua frees. */
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "bind/errors.h"
#include "query/query.h"

#define CAPTURE_TYPE "sqtt.Capture"
#define TABLE_TYPE "sqtt.Table"
#define PROFILE_TYPE "sqtt.Profile"
#define TIMELINE_TYPE "sqtt.Timeline"

/* values.c */

/* Makes `context` that of this Lua state, unless it has one. NULL makes a new one. */
void adopt_context(lua_State *L, Context *context);
Context *context_of(lua_State *L);
/* Pushes a zeroed userdata whose contents `release` frees, once, when it is closed or collected. */
void *push_box(lua_State *L, size_t size, void (*release)(void *contents));
/* The same, closed when the running C function ends. */
void *push_scratch(lua_State *L, size_t size, void (*release)(void *contents));
/* Each is empty, in a scratch box. */
Buffer *push_buffer(lua_State *L);
IntMap *push_map(lua_State *L);
/* Tells the collector about memory that it cannot see. */
void account_for(lua_State *L, size_t bytes);

/* On stderr, once, unless the run is quiet. */
void warn_user(lua_State *L, Chars message);

const Text *check_text(lua_State *L, int index);
void push_text(lua_State *L, const Text *text);
/* The length of a list. Lua would take a nil in the middle for its end, or not, so that is an error. */
size_t check_list(lua_State *L, int index);
/* The value at `index` is a string, a list of them, or nil. Pushes a box with them. */
const Text *const *push_texts(lua_State *L, int index, size_t *count);
/* Appends to the list on top of the stack. `names` is ended by NULL, and may be NULL. */
void append_names(lua_State *L, const char *const *names);
/* Calls a function that takes bytes, like file:write, and raises if it gives nil and a message. */
void call_sink(lua_State *L, int argument_count);
/* `strings` is the index of the table that push_string_cache gave. */
void push_cell(lua_State *L, int strings, ColumnType type, Cell cell);
void push_string_cache(lua_State *L);

/* Requires a table, or nothing, with no key but those listed. It leaves a table at `index`. */
void check_options(lua_State *L, int index, const char *const *keys);
bool option_flag(lua_State *L, int index, const char *key);
/* NULL if absent. */
const Text *option_text(lua_State *L, int index, const char *key);
/* The position in `choices`, or 0 if absent. */
int option_choice(lua_State *L, int index, const char *key, const char *const *choices);
/* Gives the position in `choices` of the string at `index`. */
int check_choice(lua_State *L, int index, const char *what, const char *const *choices);
/* Pushes the keys of the table at `index` as a sorted list, and gives their number. They must be strings. */
int push_sorted_keys(lua_State *L, int index);

typedef struct {
    const char *name;
    const luaL_Reg *metamethods, *methods;
    /* Pushes a property and gives true. May be NULL. */
    bool (*push_property)(lua_State *L);
    const char *const *properties;
} Class;

/* Registers the metatable, and stores the methods in the table on top of the stack, under the short name. */
void define_class(lua_State *L, const Class *class);

/* One for each kind of object; each adds to the module table on top of the stack. */
void open_capture(lua_State *L);
void open_table(lua_State *L);
void open_profile(lua_State *L);
void open_timeline(lua_State *L);
void open_isa(lua_State *L);
void open_text(lua_State *L);
void open_json(lua_State *L);
void open_locale(lua_State *L);
void open_output(lua_State *L);
void open_packing(lua_State *L);
void open_protobuf(lua_State *L);
void open_pprof(lua_State *L);
void open_gzip(lua_State *L);
void open_processes(lua_State *L);
void open_sql(lua_State *L);
void open_tensor(lua_State *L);

/* Pushes an empty Timeline for the caller to fill. */
Timeline *push_timeline(lua_State *L);
/* Pushes a Profile object and gives the place for its profile. */
Profile **push_profile(lua_State *L);
/* Ends a function that filled that place: raises `err` if it is NULL. */
int return_profile(lua_State *L, const Profile *profile, const sqtt_error *err);
