/* The Lua library and the bundled reports, compiled in by cmake/embed.cmake. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* "lua/sqtt/init.lua", "scripts/svg.lua" */
    const unsigned char *bytes;
    size_t length;
} BuiltinFile;

/* Ended by one with no path. */
extern const BuiltinFile BUILTIN_FILES[];
