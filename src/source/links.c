/* Whether a file that was found is part of the inputs, or only the target of a link in them. */
#include <sys/stat.h>

#include "source/discovery.h"

static bool is_within(const char *path, const char *folder) {
    return read_prefix(&path, folder) && (!*path || *path == '/' || !strcmp(folder, "/"));
}

/* Cuts the path after its last part that is a link. False if none is. */
static bool cut_at_last_link(Path *path) {
    for (char *slash = NULL;; *slash = '\0') {
        struct stat status;
        if (!lstat(path->string, &status) && S_ISLNK(status.st_mode))
            return true;
        if (!(slash = strrchr(path->string, '/')))
            return false;
    }
}

static bool leads_out(const Discovery *found, const char *path) {
    Path link, target, input;
    if (!path_join(&link, "", path, &(sqtt_error){0}) || !realpath(path, target.string))
        return true;
    if (!cut_at_last_link(&link))
        return false;
    for (size_t i = 0; i < found->named.count; i++) {
        const char *named = found->named.items[i];
        if (is_within(named, link.string) || (realpath(named, input.string) && is_within(target.string, input.string)))
            return false;
    }
    return true;
}

/* Unpacking has refused an archive's links that lead out of it. */
bool discovery_locate(const Discovery *found, const Mount *mount, const char *path, Path *real) {
    Path folder, real_folder;
    if (mounted_real_path(mount, path, real))
        return true;
    path_parent(&folder, path);
    return !leads_out(found, path) && realpath(folder.string, real_folder.string) &&
           path_join(real, real_folder.string, path_base_name(path), &(sqtt_error){0});
}
