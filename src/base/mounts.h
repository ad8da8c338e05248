/* An unpacked archive stands in for a folder of the archive's name: "run.tar.gz/ui/code.json" is then a path like any
 * other to the functions of files.h, and messages name it so. The copies lie in one temporary folder of the process. */
#pragma once

#include "base/files.h"

typedef struct Mount Mount;

/* An empty one; NULL on failure. */
Mount *mount_new(const char *archive, sqtt_error *err);
/* Removes its files. Accepts NULL. */
void mount_free(Mount *mount);
/* A descriptor of the folder to unpack into, for the caller to close. There is only one. */
int mount_take_folder(Mount *mount);

/* Where a path really is: itself, or the contents of `scratch`. Safe on any thread. */
const char *mounted_path(const char *path, Path *scratch);
/* For a path in an archive, sets `real` to it with the archive's own links resolved, and gives true. */
bool mounted_real_path(const char *path, Path *real);
