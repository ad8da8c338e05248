#include "base/mounts.h"

#include <dirent.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/number.h"
#include "base/threads.h"
#include "base/vec.h"
#include "sqtt/capture.h"

struct Mount {
    Mount *older;
    char *archive, *real_archive;
    char *location; /* of its folder */
    int folder;
    pid_t owner; /* a forked child can read its files, but leaves them to the parent to remove */
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Mount *newest;
const Mount *const ANY_MOUNT = &(Mount){0};
static unsigned long made_count;
static Path root;
static _Atomic pid_t root_owner; /* 0 if there is no root */

/* Only calls that a signal handler may make. */
static void remove_tree(int parent, const char *name) {
    _Alignas(struct dirent64) char entries[1024];
    int folder = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    for (ssize_t length; folder >= 0 && (length = syscall(SYS_getdents64, folder, entries, sizeof entries)) > 0;) {
        for (const char *at = entries; at < entries + length; at += ((const struct dirent64 *)at)->d_reclen) {
            const char *own = at + offsetof(struct dirent64, d_name);
            if (strcmp(own, ".") != 0 && strcmp(own, "..") != 0 && unlinkat(folder, own, 0))
                remove_tree(folder, own);
        }
    }
    if (folder >= 0)
        close(folder);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void sqtt_remove_temporary_files(void) {
    if (root_owner == getpid())
        remove_tree(AT_FDCWD, root.string);
}

/* Signals wait meanwhile, so that no handler finds the folder made but not yet known. */
static bool make_root(sqtt_error *err) {
    const char *parent = temporary_folder();
    sigset_t earlier = signals_hold();
    bool ok = path_join(&root, parent, "sqttlua-XXXXXX", err) &&
              (mkdtemp(root.string) || fail_errno(err, parent, "make a folder to unpack into"));
    root_owner = ok ? getpid() : 0;
    signals_restore(&earlier);
    return ok;
}

Mount *mount_new(const char *archive, sqtt_error *err) {
    Mount *mount = new_zeroed(Mount);
    Path path;
    if (!mount) {
        fail_memory(err);
        return NULL;
    }
    *mount = (Mount){.archive = strdup(archive),
                     .real_archive = strdup(realpath(archive, path.string) ? path.string : archive),
                     .folder = -1,
                     .owner = getpid()};
    char name[24];
    pthread_mutex_lock(&lock);
    snprintf(name, sizeof name, "%lu", ++made_count);
    bool ok = ((mount->archive && mount->real_archive) || fail_memory(err)) &&
              (root_owner == mount->owner || make_root(err)) && path_join(&path, root.string, name, err) &&
              ((mount->location = strdup(path.string)) || fail_memory(err)) &&
              ((!mkdir(path.string, S_IRWXU) &&
                (mount->folder = open(path.string, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) >= 0) ||
               fail_errno(err, path.string, "create"));
    mount->older = newest;
    newest = mount;
    pthread_mutex_unlock(&lock);
    if (!ok)
        mount_free(mount);
    return ok ? mount : NULL;
}

int mount_take_folder(Mount *mount) {
    int folder = mount->folder;
    mount->folder = -1;
    return folder;
}

void mount_free(Mount *mount) {
    if (!mount)
        return;
    pthread_mutex_lock(&lock);
    Mount **link = &newest;
    while (*link != mount)
        link = &(*link)->older;
    *link = mount->older;
    pid_t self = getpid();
    if (mount->owner == self && mount->location)
        remove_tree(AT_FDCWD, mount->location);
    /* A process's own mounts are newer than those that it inherited. */
    if (root_owner == self && !(newest && newest->owner == self)) {
        remove_tree(AT_FDCWD, root.string);
        root_owner = 0;
    }
    pthread_mutex_unlock(&lock);
    if (mount->folder >= 0)
        close(mount->folder);
    free(mount->location);
    free(mount->archive);
    free(mount->real_archive);
    free(mount);
}

/* What follows the archive's name in a path that leads into it; otherwise NULL. */
static const char *path_within(const Mount *mount, const char *path) {
    return mount && mount->archive && read_prefix(&path, mount->archive) && *path == '/' ? path : NULL;
}

static bool locate(const Mount *mount, const char *path, Path *location) {
    const char *rest = path_within(mount, path);
    return rest && mount->location &&
           (size_t)snprintf(location->string, PATH_MAX, "%s%s", mount->location, rest) < PATH_MAX;
}

const char *mounted_path(const Mount *mount, const char *path, Path *scratch) {
    if (mount != ANY_MOUNT)
        return locate(mount, path, scratch) ? scratch->string : path;
    pthread_mutex_lock(&lock);
    for (mount = newest; mount && !locate(mount, path, scratch);)
        mount = mount->older;
    pthread_mutex_unlock(&lock);
    return mount ? scratch->string : path;
}

bool mounted_real_path(const Mount *mount, const char *path, Path *real) {
    const char *rest = path_within(mount, path);
    return rest &&
           (size_t)snprintf(real->string, PATH_MAX, "%s%s", mount->real_archive, rest[1] ? rest : "") < PATH_MAX;
}
