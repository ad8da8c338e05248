/* Finds the trace folders, code objects and side files under the inputs, without parsing any of them. */
#pragma once

#include "source/side_file.h"

enum { NO_OBJECTS = -1 };

typedef struct {
    const char *path;
    int64_t id; /* from the file name; or MISSING */
    const Mount *mount;
} FoundObject;

/* The code objects that belong to the same trace folders: a range of Discovery.objects. */
typedef struct {
    size_t first, count;
} ObjectGroup;

typedef struct {
    const char *path;
    const char *real_path;
    const Mount *mount;
    int group; /* or NO_OBJECTS */
    bool has_records;
} FoundFolder;

typedef struct {
    VEC(FoundFolder) folders;
    VEC(FoundObject) objects;
    VEC(ObjectGroup) groups;
    VEC(SideFile) files;
    VEC(const char *) paths; /* of every file that was found outside the trace folders, even if it is not used */
    size_t raw_trace_count;  /* of those, the .att files, which we cannot decode */
    VEC(int) spools;         /* descriptors of the copies of pipes */
    VEC(Mount *) mounts;
    int64_t most_unpacked_bytes; /* 0 for the default */
    Context *context;
    bool assumes_folded; /* a file that is named is folded stacks, whatever it looks like */
    IntMap visited;
    Arena strings;
} Discovery;

/* Adds one input: a folder, an archive, a file, or "-" for the standard input.
 * With `tally`, a folder that cannot be listed is counted there instead of failing. */
bool discover(Discovery *found, const char *input, Tally *tally, sqtt_error *err);
/* Makes these files the code objects of every trace folder. */
bool discover_use_objects(Discovery *found, const Text *const *paths, size_t count, sqtt_error *err);
void discovery_free(Discovery *found);

/* Visits the files of a trace folder, and its stats CSV. */
typedef bool FileVisitor(void *data, const char *path, const char *kind, sqtt_error *err);
bool folder_visit_files(const FoundFolder *folder, FileVisitor *visit, void *data, sqtt_error *err);
/* Sets *is_member if `path` leads to a file that the profiler wrote for this folder, or that the folder lists. */
bool folder_has_member(Context *context, const char *folder, const char *path, bool *is_member, sqtt_error *err);
