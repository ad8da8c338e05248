/* The Lua library, the bundled reports and the instruction catalogue, compiled in by cmake/embed.cmake. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* "lua/sqtt/init.lua", "scripts/svg.lua" */
    const unsigned char *bytes;
    size_t length;
} BuiltinFile;

/* Ended by one with no path. */
extern const BuiltinFile BUILTIN_FILES[];

/* NULL if there is none. Its bytes are followed by a zero. */
const BuiltinFile *find_builtin(const char *path);
