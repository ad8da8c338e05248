/* Raising errors from C. Each is a table that holds its kind, and prints as its message. */
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "base/error.h"

/* How the chunk names of the built-in library begin. Errors are blamed on the first caller outside it. */
#define LIBRARY_CHUNK "@<sqtt>/"

typedef struct {
    const char *kind;
    int exit_status;
    const char *reason; /* a code, for the library to word advice by; or NULL */
    bool names_line;    /* the script is at fault, so its position goes before the message */
} ErrorFacts;

/* Raises the string on top of the stack. */
_Noreturn void raise_with(lua_State *L, ErrorFacts facts);
_Noreturn void raise_usage(lua_State *L, const char *format, ...) PRINTF_LIKE(2);
/* Names the script's line only if the script is at fault. */
_Noreturn void raise_error(lua_State *L, const sqtt_error *err);
_Noreturn void raise_error_because(lua_State *L, const sqtt_error *err, const char *reason);
_Noreturn void raise_memory(lua_State *L);
/* "no WHAT 'NAME'", with the nearest of the list on top of the stack and, if `list_all`, the whole list. */
_Noreturn void raise_unknown(lua_State *L, const char *what, const char *name, bool list_all);

/* Ours are { kind, status, reason, message, cause }. The cause is the message without a position. */
bool is_our_error(lua_State *L, int index);
/* The kind of an error for a caller in C, to whom wrong usage is a wrong argument. */
sqtt_status status_of_error(lua_State *L, int index);

/* Pushes the name in the list at `index` that is most like `name`, or nil. */
void push_nearest(lua_State *L, const char *name, int index);
/* Pushes "file:line: " of the innermost running script, or "". */
void push_script_position(lua_State *L);

/* Adds the functions that the Lua library raises and examines errors with, to the table on top of the stack. */
void open_errors(lua_State *L);
