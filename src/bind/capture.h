/* The Capture object, shared by the files that give it methods. */
#pragma once

#include "bind/bind.h"

/* Pushes an empty Capture object that has the options at `given`, over those of the Capture at `parent`, if that is not
 * 0. */
Capture **push_capture(lua_State *L, int given, int parent);
/* One that is open. */
Capture *check_capture(lua_State *L, int index);
/* One that may be closed, but has not been collected. */
Capture *check_any_capture(lua_State *L, int index);

/* questions.c */
/* Adds the methods that ask a Capture something, to the table on top of the stack. */
void add_questions(lua_State *L);
void open_replay(lua_State *L);
const Table *push_wave_columns(lua_State *L);

/* open_options.c */
/* Reads the table, or nothing, at `index` into a scratch box. */
CaptureOptions *push_open_options(lua_State *L, int index);
/* Copies them from the table at `from` to the one on top of the stack, each under its own name. */
void copy_open_options(lua_State *L, int from);
void open_open_options(lua_State *L);
