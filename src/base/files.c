#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/number.h"
#include "base/threads.h"

static bool is_absence(int error_number) {
    return error_number == ENOENT || error_number == ENOTDIR || error_number == ENAMETOOLONG;
}

bool path_exists(const Mount *mount, const char *folder, const char *name) {
    Path path;
    sqtt_error ignored;
    return path_join(&path, folder, name, &ignored) && (file_size(mount, path.string) != MISSING || !is_absence(errno));
}

bool path_status(const Mount *mount, const char *path, struct stat *status) {
    return !stat(mounted_path(mount, path, &(Path){{0}}), status);
}

bool path_resolve(Path *real, const Mount *mount, const char *path) {
    return mounted_real_path(mount, path, real) || realpath(path, real->string);
}

int open_folder(const Mount *mount, const char *path, sqtt_error *err) {
    Path scratch;
    int descriptor = open(mounted_path(mount, path, &scratch), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        fail_errno(err, path, "open");
    return descriptor;
}

bool known_file(KnownFile *file, const Mount *mount, const char *folder, int folder_descriptor, const char *name,
                int64_t size, sqtt_error *err) {
    file->mount = mount;
    file->folder = folder_descriptor;
    file->size = size;
    file->name = name;
    return path_join(&file->path, folder, name, err);
}

/* A clone made without git-lfs has one of these in place of any large file. */
static bool is_lfs_pointer(int descriptor, int64_t size) {
    enum { SHORTEST = 120, LONGEST = 160 };
    char start[32] = {0};
    return size >= SHORTEST && size <= LONGEST && pread(descriptor, start, sizeof start - 1, 0) > 0 &&
           starts_with(start, "version https://git-lfs.");
}

int open_sized(const Mount *mount, const char *path, const KnownFile *known, int64_t *size, sqtt_error *err) {
    const int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    Path scratch;
    int descriptor = known && known->folder >= 0 ? openat(known->folder, known->name, flags)
                                                 : open(mounted_path(mount, path, &scratch), flags);
    struct stat status = {.st_mode = S_IFREG, .st_size = known ? known->size : 0};
    if (descriptor < 0 || (status.st_size <= 0 && fstat(descriptor, &status)))
        fail_errno(err, path, "open");
    else if (!S_ISREG(status.st_mode))
        error_set(err, SQTT_ERROR_FORMAT, "%s: not a regular file", path);
    else if (is_lfs_pointer(descriptor, status.st_size))
        error_set(err, SQTT_ERROR_FORMAT, "%s: this is a git-lfs pointer, and not the file itself; run git lfs pull",
                  path);
    else if ((*size = status.st_size) >= 0)
        return descriptor;
    if (descriptor >= 0)
        close(descriptor);
    return -1;
}

int open_regular(const Mount *mount, const char *path, sqtt_error *err) {
    return open_sized(mount, path, NULL, &(int64_t){0}, err);
}

bool file_read_whole(Buffer *contents, const Mount *mount, const char *path, sqtt_error *err) {
    enum { CHUNK_BYTES = 64 << 10 };
    int descriptor = open_regular(mount, path, err);
    if (descriptor < 0)
        return false;
    ssize_t count = 1;
    while (count > 0 && buffer_reserve(contents, CHUNK_BYTES))
        contents->length +=
            (size_t)max_i64(0, count = read(descriptor, contents->bytes + contents->length, CHUNK_BYTES));
    bool ok = count < 0 ? fail_errno(err, path, "read") : !contents->failed || fail_memory(err);
    close(descriptor);
    return ok;
}

bool file_read_unzipped(Buffer *contents, const Mount *mount, const char *path, const char *name, sqtt_error *err) {
    enum { CHUNK_BYTES = 256 << 10, MOST_BYTES = 1 << 30 };
    int descriptor = open_regular(mount, path, err), count = 1, fault;
    gzFile file = descriptor < 0 ? NULL : gzdopen(descriptor, "rb");
    if (!file)
        return descriptor >= 0 && !close(descriptor) && fail_memory(err);
    while (count > 0 && contents->length <= MOST_BYTES && buffer_reserve(contents, CHUNK_BYTES))
        contents->length += (size_t)max_i64(0, count = gzread(file, contents->bytes + contents->length, CHUNK_BYTES));
    gzerror(file, &fault);
    gzclose(file);
    if (contents->failed || fault == Z_MEM_ERROR)
        return fail_memory(err);
    return (!count && fault == Z_OK) ||
           fail(err, SQTT_ERROR_FORMAT, "%s: %s", name,
                count > 0 ? "it expands to more than 1 GB" : "its gzip data is damaged or cut short");
}

int spool_pipe(const char *path, Path *copy, sqtt_error *err) {
    char chunk[1 << 16];
    int from = !strcmp(path, "/dev/stdin") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    int to = from < 0 ? -1 : memfd_create("input", MFD_CLOEXEC);
    ssize_t length = to < 0 ? -1 : 0;
    while (to >= 0 && (length = read(from, chunk, sizeof chunk)) > 0 && write(to, chunk, (size_t)length) == length)
        continue;
    snprintf(copy->string, sizeof copy->string, "/proc/self/fd/%d", to);
    if (length && !fail_errno(err, path, "read") && to >= 0)
        close(to);
    if (from >= 0)
        close(from);
    return length ? -1 : to;
}

bool read_all_at(int descriptor, void *bytes, size_t length, int64_t offset) {
    for (size_t done = 0; done < length;) {
        ssize_t count = pread(descriptor, (char *)bytes + done, length - done, offset + (int64_t)done);
        errno = count ? errno : EIO;
        if (count <= 0 && errno != EINTR)
            return false;
        done += (size_t)max_i64(count, 0);
    }
    return true;
}

bool write_all(int descriptor, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        ssize_t written = write(descriptor, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += (size_t)max_i64(written, 0);
    }
    return true;
}

int open_temporary(void) {
    Path path;
    if (!path_join(&path, temporary_folder(), "sqttlua-XXXXXX", &(sqtt_error){0}))
        return -1;
    sigset_t earlier = signals_hold();
    int descriptor = mkostemp(path.string, O_CLOEXEC);
    if (descriptor >= 0)
        unlink(path.string);
    signals_restore(&earlier);
    return descriptor;
}

static bool climbs_out(const char *name) {
    for (const char *dots = name; (dots = strstr(dots, "..")); dots++)
        if ((dots == name || dots[-1] == '/') && (!dots[2] || dots[2] == '/'))
            return true;
    return name[0] == '/';
}

static bool resolves_outside(const char *folder, const char *name) {
    Path path, real_folder, real_path;
    sqtt_error ignored;
    if (!path_join(&path, folder, name, &ignored) || !realpath(folder, real_folder.string) ||
        !realpath(path.string, real_path.string))
        return false;
    const char *rest = real_path.string;
    return !read_prefix(&rest, real_folder.string) || (*rest != '/' && real_folder.string[1]);
}

int64_t file_size(const Mount *mount, const char *path) {
    struct stat status;
    return path_status(mount, path, &status) ? status.st_size : MISSING;
}

bool is_file_under(const char *folder, const char *name) {
    Path path;
    struct stat status;
    return path_join(&path, folder, name, &(sqtt_error){0}) && !stat(path.string, &status) && S_ISREG(status.st_mode) &&
           !resolves_outside(folder, name);
}

bool is_own_file(const Mount *mount, const char *folder, const char *name) {
    Path path;
    struct stat status;
    return path_join(&path, folder, name, &(sqtt_error){0}) &&
           !lstat(mounted_path(mount, path.string, &(Path){{0}}), &status) &&
           (S_ISREG(status.st_mode) ||
            (!resolves_outside(folder, name) && !stat(path.string, &status) && S_ISREG(status.st_mode)));
}

bool size_of_member(const char *folder, int folder_descriptor, const char *lister, const char *name, int64_t *size,
                    sqtt_error *err) {
    *size = MISSING;
    struct stat status;
    bool outside = climbs_out(name);
    int failed = outside || fstatat(folder_descriptor, name, &status, AT_SYMLINK_NOFOLLOW);
    if (!failed && (S_ISLNK(status.st_mode) || strchr(name, '/'))) {
        outside = resolves_outside(folder, name);
        failed = fstatat(folder_descriptor, name, &status, 0);
    }
    if (outside)
        return fail(err, SQTT_ERROR_FORMAT, "%s/%s: refused \"%.200s\", which is outside its folder", folder, lister,
                    name);
    if (!failed)
        *size = S_ISREG(status.st_mode) ? status.st_size : 0;
    Path path;
    return !failed || errno == ENOENT || errno == ENOTDIR ||
           (path_join(&path, folder, name, err) && fail_errno(err, path.string, "open"));
}

static int by_natural_order(const void *a, const void *b) {
    return strverscmp(((const FolderEntry *)a)->name, ((const FolderEntry *)b)->name);
}

static bool is_folder(DIR *stream, const struct dirent *entry) {
    struct stat status;
    if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
        return entry->d_type == DT_DIR;
    return !fstatat(dirfd(stream), entry->d_name, &status, 0) && S_ISDIR(status.st_mode);
}

bool is_litter(Chars name) {
    return chars_start_with(name, "._") || chars_are(name, "__MACOSX") || chars_are(name, ".ipynb_checkpoints");
}

bool listing_read(Listing *listing, const Mount *mount, const char *folder, NameTest *wants_file, sqtt_error *err) {
    DIR *stream = opendir(mounted_path(mount, folder, &(Path){{0}}));
    if (!stream)
        return fail_errno(err, folder, "list");
    bool ok = true;
    for (struct dirent *entry; ok && (entry = readdir(stream));) {
        if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, "..") || is_litter(chars_of_string(entry->d_name)))
            continue;
        bool is_inner_folder = is_folder(stream, entry);
        if (wants_file && !is_inner_folder && !wants_file(entry->d_name))
            continue;
        const char *name = arena_copy_string(&listing->names, entry->d_name, strlen(entry->d_name));
        ok = name && vec_push(&listing->entries, (FolderEntry){name, is_inner_folder});
    }
    closedir(stream);
    vec_sort(&listing->entries, by_natural_order);
    return ok || fail_memory(err);
}

void listing_free(Listing *listing) {
    vec_free(&listing->entries);
    arena_free(&listing->names);
}
