/* Putting paths together, and taking them apart. */
#pragma once

#include <limits.h>

#include "base/error.h"

typedef struct {
    char string[PATH_MAX];
} Path;

bool path_join(Path *joined, const char *folder, const char *name, sqtt_error *err);
const char *path_base_name(const char *path);
/* "." for a bare name. */
void path_parent(Path *parent, const char *path);
/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);
