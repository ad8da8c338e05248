#include "base/atomic_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/number.h"

enum { NEW_FILE_MODE = 0666, NAME_ATTEMPTS = 1000 };

static void own_descriptor_path(const AtomicFile *file, Path *path) {
    snprintf(path->string, sizeof path->string, "/proc/self/fd/%d", file->descriptor);
}

/* Gives the open file a name beside the target or, if none is open, creates one. */
static bool name_temporary(AtomicFile *file, sqtt_error *err) {
    Path folder, unnamed;
    path_parent(&folder, file->target.string);
    own_descriptor_path(file, &unnamed);
    for (int attempt = 0; attempt < NAME_ATTEMPTS; attempt++) {
        char name[64];
        snprintf(name, sizeof name, ".sqttlua-%d-%d.tmp", (int)getpid(), attempt);
        if (!path_join(&file->temporary, folder.string, name, err))
            break;
        const char *path = file->temporary.string;
        if (file->descriptor >= 0
                ? !linkat(AT_FDCWD, unnamed.string, AT_FDCWD, path, AT_SYMLINK_FOLLOW)
                : (file->descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, NEW_FILE_MODE)) >= 0)
            return true;
        if (errno != EEXIST)
            break;
    }
    file->temporary.string[0] = '\0';
    return fail_errno(err, file->path.string, "write");
}

/* A file with no name leaves nothing behind if the process is killed, but not every file system has them. */
static void open_unnamed(AtomicFile *file) {
    Path folder, unnamed;
    path_parent(&folder, file->target.string);
    file->descriptor = open(folder.string, O_WRONLY | O_TMPFILE | O_CLOEXEC, NEW_FILE_MODE);
    own_descriptor_path(file, &unnamed);
    if (file->descriptor >= 0 && access(unnamed.string, F_OK))
        atomic_file_discard(file);
}

/* The file that a link names, even if that is not there yet. */
static bool follow_links(AtomicFile *file, sqtt_error *err) {
    enum { MOST_LINKS = 40 };
    file->target = file->path;
    for (int count = 0; count < MOST_LINKS; count++) {
        Path next = {{0}}, folder;
        if (readlink(file->target.string, next.string, sizeof next.string - 1) < 0)
            return true;
        path_parent(&folder, file->target.string);
        if (!path_join(&file->target, next.string[0] == '/' ? "" : folder.string, next.string, err))
            return false;
    }
    errno = ELOOP;
    return fail_errno(err, file->path.string, "write");
}

bool atomic_file_open(AtomicFile *file, const char *path, sqtt_error *err) {
    file->descriptor = -1;
    file->temporary.string[0] = '\0';
    if (!path_join(&file->path, "", path, err))
        return false;
    struct stat status;
    bool exists = !stat(path, &status);
    /* Such a name stands for an open file, which may be one that others append to. */
    bool is_alias = starts_with(path, "/dev/std") || starts_with(path, "/dev/fd/") || starts_with(path, "/proc/");
    if ((file->is_direct = exists && (is_alias || !S_ISREG(status.st_mode))))
        return (file->descriptor = open(path, O_WRONLY | O_APPEND | O_CLOEXEC | O_NOCTTY)) >= 0 ||
               fail_errno(err, path, "write");
    if (exists && access(path, W_OK))
        return fail_errno(err, path, "write");
    if (!follow_links(file, err))
        return false;
    open_unnamed(file);
    if (file->descriptor < 0 && !name_temporary(file, err))
        return false;
    if (exists)
        fchmod(file->descriptor, status.st_mode & ACCESSPERMS);
    return true;
}

bool atomic_file_commit(AtomicFile *file, sqtt_error *err) {
    if (!file->is_direct && !file->temporary.string[0] && !name_temporary(file, err))
        return false;
    int descriptor = file->descriptor;
    file->descriptor = -1;
    if (close(descriptor) || (!file->is_direct && rename(file->temporary.string, file->target.string)))
        return fail_errno(err, file->path.string, "write");
    file->temporary.string[0] = '\0';
    return true;
}

void atomic_file_discard(AtomicFile *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    if (file->temporary.string[0])
        unlink(file->temporary.string);
    file->descriptor = -1;
    file->temporary.string[0] = '\0';
}
