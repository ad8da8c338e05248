/* Finds the trace folders, code objects and side files under the inputs, without parsing any of them. */
#pragma once

#include "base/sort.h"
#include "source/side_file.h"

enum { NO_OBJECTS = -1 };

typedef struct {
    const char *path;
    int64_t id; /* from the file name; or MISSING */
    const Mount *mount;
    bool is_named;   /* by the user or in a list, so that its own name need not fit a trace's */
    bool is_renamed; /* so that its id is a guess */
} FoundObject;

/* The code objects that belong to the same trace folders: a range of Discovery.objects. */
typedef struct {
    size_t first, count;
} ObjectGroup;

/* The trace of one engine, as the hardware wrote it. */
typedef struct {
    const char *path;
    const char *prefix; /* that the files of its process begin with; or NULL */
    const Mount *mount;
    int se;
} RawFile;

/* A domain. If it has only raw files, `path` is the first of them, and `real_path` is where its folder would be. If
 * it has only totals, both are that file's. */
typedef struct {
    const char *path;
    const char *real_path;
    const Mount *mount;
    int group;        /* or NO_OBJECTS */
    bool has_records; /* or may have */
    bool is_raw_only;
    bool is_alone;               /* it is an input itself, so what lies beside it was not searched */
    const char *decoded;         /* the folder, or what is left of it; or NULL */
    const char *kernel_symbol;   /* or NULL */
    FileKind totals;             /* FILE_UNKNOWN unless it has only those */
    const char *totals_source;   /* what to open for them */
    size_t first_raw, raw_count; /* in Discovery.raw_files, by rising engine */
} FoundFolder;

typedef struct {
    VEC(FoundFolder) folders;
    VEC(FoundObject) objects;
    Keyed *objects_by_process; /* see process_objects.h */
    VEC(ObjectGroup) groups;
    VEC(SideFile) files;
    VEC(const char *) paths; /* of every file that was found outside the trace folders, even if it is not used */
    VEC(const char *) named; /* by the user */
    VEC(RawFile) raw_files;
    VEC(int) spools; /* descriptors of the copies of pipes */
    VEC(Mount *) mounts;
    int64_t most_unpacked_bytes; /* 0 for the default */
    Context *context;
    bool lacks_domains;     /* none of the raw files of some dispatch can be read */
    bool assumes_folded;    /* a file that is named is folded stacks, whatever it looks like */
    Tally notes;            /* of what was passed over */
    char refusal[PATH_MAX]; /* of the first file that a search met and knew, but cannot read */
    IntMap visited;
    Arena strings;
} Discovery;

/* Adds one input: a folder, an archive, a file, or "-" for the standard input.
 * With `tally`, a folder that cannot be listed is counted there instead of failing. */
bool discover(Discovery *found, const char *input, Tally *tally, sqtt_error *err);
/* Makes these files the code objects of every trace folder. */
bool discover_use_objects(Discovery *found, const Text *const *paths, size_t count, sqtt_error *err);
/* Adds the code objects that lie directly in a folder as a new group, and sets *group if there are any. */
bool discover_objects_in(Discovery *found, const char *folder, const Mount *mount, int *group, sqtt_error *err);
/* Makes a domain of each code.json or stats CSV that belongs to no other, once all those are known. */
bool discover_totals(Discovery *found, sqtt_error *err);
/* A copy that lasts as long as it does; NULL if memory ran out. */
const char *discovery_keep(Discovery *found, const char *string);
void discovery_free(Discovery *found);

/* Sets `real` to where a file lies, without the links on the way to its folder. False if a link that the user did not
 * name leads to it from inside the inputs, and out of them. */
bool discovery_locate(const Discovery *found, const Mount *mount, const char *path, Path *real);

/* Visits the files of a trace folder, and its stats CSV. What is no file of the folder's own has the kind "foreign". */
typedef bool FileVisitor(void *data, const char *path, const char *kind, sqtt_error *err);
bool folder_visit_files(const FoundFolder *folder, FileVisitor *visit, void *data, sqtt_error *err);
/* Sets *is_member if `path` leads to a file that the profiler wrote for this folder, or that the folder lists. */
bool folder_has_member(Context *context, const char *folder, const char *path, bool *is_member, sqtt_error *err);
