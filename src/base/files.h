/* Folders, and opening input files. `mount` is the archive that a path leads into, or NULL. */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/chars.h"
#include "base/mounts.h"

/* Also true if that cannot be told, so that opening it says why. */
bool path_exists(const Mount *mount, const char *folder, const char *name);

/* These two set errno on failure. */
bool path_status(const Mount *mount, const char *path, struct stat *status);
bool path_resolve(Path *real, const Mount *mount, const char *path);
/* Gives -1 on failure. */
int open_folder(const Mount *mount, const char *path, sqtt_error *err);

/* MISSING if there is no such file. */
int64_t file_size(const Mount *mount, const char *path);
/* Whether it is a regular file, and no link leads from it out of the folder. */
bool is_own_file(const Mount *mount, const char *folder, const char *name);

/* Whether a path of any depth leads to a regular file, and not out of the folder. */
bool is_file_under(const char *folder, const char *name);

/* Opens a regular file for reading, without waiting on a FIFO. Refuses a pointer of git-lfs. Gives -1 on failure. */
int open_regular(const Mount *mount, const char *path, sqtt_error *err);

/* A file to read, with whatever is known that saves work in opening it. */
typedef struct {
    Path path;
    const Mount *mount;
    int folder;   /* a descriptor of the folder in which it has `name`; or -1 */
    int64_t size; /* 0 unless it was seen to be a regular file */
    const char *name;
} KnownFile;

bool known_file(KnownFile *file, const Mount *mount, const char *folder, int folder_descriptor, const char *name,
                int64_t size, sqtt_error *err);
/* Like open_regular. `known` may be NULL. */
int open_sized(const Mount *mount, const char *path, const KnownFile *known, int64_t *size, sqtt_error *err);

/* Appends the contents. */
bool file_read_whole(Buffer *contents, const Mount *mount, const char *path, sqtt_error *err);
/* The same, with any gzip undone, up to a gigabyte. `name` is what messages call it. */
bool file_read_unzipped(Buffer *contents, const Mount *mount, const char *path, const char *name, sqtt_error *err);
/* Copies a pipe into a file that has no name but `copy`, and lasts until the descriptor given is closed; or -1. */
int spool_pipe(const char *path, Path *copy, sqtt_error *err);

/* These two set errno on failure. */
bool write_all(int descriptor, const void *bytes, size_t length);
bool read_all_at(int descriptor, void *bytes, size_t length, int64_t offset);

/* A new file in $TMPDIR that has no name, and so goes with its descriptor. -1 on failure. */
int open_temporary(void);

/* Finds the size of a file that the folder's file `lister` names, or MISSING if it is absent, or 0 if it is no regular
 * file. Fails if the name, or a link on the way, leads out of the folder. */
bool size_of_member(const char *folder, int folder_descriptor, const char *lister, const char *name, int64_t *size,
                    sqtt_error *err);

typedef struct {
    const char *name;
    bool is_folder;
} FolderEntry;

typedef struct {
    VEC(FolderEntry) entries; /* in natural order: "x2" before "x10" */
    Arena names;
} Listing;

typedef bool NameTest(const char *name);

/* Whether it is the name of a twin or a backup that macOS or Jupyter makes unasked. */
bool is_litter(Chars name);

/* Lists every folder, and the files that pass the test; all of them if it is NULL. Litter is left out. */
bool listing_read(Listing *listing, const Mount *mount, const char *folder, NameTest *wants_file, sqtt_error *err);
void listing_free(Listing *listing);
