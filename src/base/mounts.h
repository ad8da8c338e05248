/* An unpacked archive stands in for a folder of the archive's name, so that messages can name
 * "run.tar.gz/ui/code.json". The copies lie in one temporary folder of the process. Two mounts can have one name, so a
 * path goes with its mount. */
#pragma once

#include "base/path.h"

typedef struct Mount Mount;

/* For a path that comes from a script: it stands for the latest mount of whichever archive the path leads into. */
extern const Mount *const ANY_MOUNT;

/* An empty one; NULL on failure. */
Mount *mount_new(const char *archive, sqtt_error *err);
/* Removes its files. Accepts NULL. */
void mount_free(Mount *mount);
/* A descriptor of the folder to unpack into, for the caller to close. There is only one. */
int mount_take_folder(Mount *mount);

/* Where a path really is: itself, or the contents of `scratch`. `mount` may be NULL. Safe on any thread. */
const char *mounted_path(const Mount *mount, const char *path, Path *scratch);
/* For a path in the archive, sets `real` to it with the archive's own links resolved, and gives true. */
bool mounted_real_path(const Mount *mount, const char *path, Path *real);
