/* Lua files whose bytes go to an atomic file or to a function. */
#pragma once

#include "bind/bind.h"

/* Sets errno on failure. */
typedef bool Sink(void *data, const char *bytes, size_t length);

/* Pushes an Output and then its file. Up to `held_bytes` wait for the commit, so that a failure writes nothing. */
void push_sink_output(lua_State *L, const char *name, Sink *sink, void *data, size_t held_bytes);
