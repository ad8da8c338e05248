/* What the name of a code object says of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the name is rocprofv3's, *code_object_id_<id>.out. */
bool is_code_object_name(const char *name, int64_t *id);
/* For any name: the number after code_object_id_, or else at the end of its stem; or MISSING. */
int64_t guess_code_object_id(const char *name);
/* Copies the gfx942 of *_gfx942_code_object_id_*, if there is a record of that target. */
bool target_in_object_name(const char *name, char *target, size_t size);
