/* The Lua module, for a program that has its own lua_State (Lua 5.4, with the standard libraries open):
 *
 *     luaL_requiref(L, "sqtt", luaopen_sqtt, 0);
 */
#ifndef SQTT_LUA_H
#define SQTT_LUA_H

#include "sqtt/error.h"

SQTT_BEGIN_DECLARATIONS

struct lua_State;

/* Pushes the module. Raises a Lua error on failure, so call it in protected mode. */
SQTT_API int luaopen_sqtt(struct lua_State *L);

SQTT_END_DECLARATIONS

#endif
