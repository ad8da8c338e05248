/* The funcmaps that code.json may carry in place of the ELF sections. */
#pragma once

#include "format/json.h"
#include "trace/code.h"

/* `tables` is an object with the sqtt_funcmap* members, or NULL. False if memory ran out. */
bool code_funcmaps_build(Code *code, const cJSON *tables, const char *path, const Reading *reading);
