#include "source/raw_discovery.h"

#include <stdio.h>

#include "base/hash.h"
#include "source/raw/engine.h"
#include "source/raw/file_names.h"

typedef struct {
    RawFile file;
    const char *home;   /* its folder, with no links in the path */
    const char *domain; /* the name of the folder that the profiler decodes it into */
    bool is_input;      /* and does not only lie beside one */
} Candidate;

/* The files of one process and dispatch. */
typedef struct {
    const Candidate *first;
    size_t count;
    bool is_input, is_linked;
} Group;

typedef struct {
    Discovery *found;
    VEC(Candidate) candidates;
    VEC(Group) groups;
    IntMap folders;       /* by real path, from 1 */
    IntMap object_groups; /* by home and prefix, from 1 */
    IntMap looked_in;
    size_t folder_count; /* of those that are on disk */
    Tally *tally;
    sqtt_error *err;
} Linker;

static uint64_t key_of(const char *a, const char *b) {
    return hash_pair(hash_bytes(a, strlen(a)), b ? hash_bytes(b, strlen(b)) : 0);
}

static bool add_candidate(Linker *linker, const char *path, const Mount *mount, bool is_input) {
    Discovery *found = linker->found;
    Path folder, home;
    path_parent(&folder, path);
    RawName name = read_raw_name(path_base_name(path));
    Candidate candidate = {
        {discovery_keep(found, path), NULL, mount, name.se},
        discovery_keep(found, path_resolve(&home, mount, folder.string) ? home.string : folder.string),
        discovery_keep(found, name.domain.string),
        is_input};
    if (name.prefix.start &&
        !(candidate.file.prefix = arena_copy_string(&found->strings, name.prefix.start, chars_length(name.prefix))))
        return fail_memory(linker->err);
    return (candidate.file.path && candidate.home && candidate.domain && vec_push(&linker->candidates, candidate)) ||
           fail_memory(linker->err);
}

static bool is_raw_name(const char *name) {
    return ends_with(name, ".att");
}

/* rocprofv3 leaves them beside a trace folder, or in a <hostname> folder beside it. */
static bool look_in(Linker *linker, const char *folder, const Mount *mount, bool descends) {
    Listing listing = {0};
    bool ok =
        listing_read(&listing, mount, folder, is_raw_name, linker->err) || linker->err->status != SQTT_ERROR_MEMORY;
    for (size_t i = 0; ok && i < listing.entries.count; i++) {
        FolderEntry entry = listing.entries.items[i];
        Path path;
        if (!path_join(&path, folder, entry.name, &(sqtt_error){0}))
            continue;
        if (!entry.is_folder)
            ok = add_candidate(linker, path.string, mount, false);
        else if (descends && !is_domain_name(entry.name))
            ok = look_in(linker, path.string, mount, false);
    }
    listing_free(&listing);
    return ok;
}

static bool gather(Linker *linker) {
    const Discovery *found = linker->found;
    for (size_t i = 0; i < found->files.count; i++)
        if (found->files.items[i].kind == FILE_RAW_TRACE &&
            !add_candidate(linker, found->files.items[i].path, found->files.items[i].mount, true))
            return false;
    for (size_t i = 0; i < found->folders.count; i++) {
        const FoundFolder *folder = &found->folders.items[i];
        Path parent;
        path_parent(&parent, folder->real_path);
        if (!folder->is_alone || !is_domain_name(path_base_name(folder->real_path)) ||
            intmap_get(&linker->looked_in, key_of(parent.string, NULL)))
            continue;
        if (!(intmap_put(&linker->looked_in, key_of(parent.string, NULL), 1) || fail_memory(linker->err)) ||
            !look_in(linker, parent.string, folder->mount, true))
            return false;
    }
    return true;
}

static int by_group(const Candidate *a, const Candidate *b) {
    int order = strverscmp(a->home, b->home);
    order = order ? order : strverscmp(a->file.prefix ? a->file.prefix : "", b->file.prefix ? b->file.prefix : "");
    return order ? order : strverscmp(a->domain, b->domain);
}

static int by_group_and_engine(const void *left, const void *right) {
    const Candidate *a = left, *b = right;
    int order = by_group(a, b);
    order = order ? order : compare_i64(a->file.se, b->file.se);
    order = order ? order : b->is_input - a->is_input;
    return order ? order : strcmp(a->file.path, b->file.path);
}

/* A file may have been found twice: as an input, and beside one. */
static bool make_groups(Linker *linker) {
    Candidate *all = linker->candidates.items;
    size_t kept = 0;
    vec_sort(&linker->candidates, by_group_and_engine);
    for (size_t i = 0; i < linker->candidates.count; i++) {
        bool is_new = !kept || by_group(&all[kept - 1], &all[i]);
        if (!is_new && all[kept - 1].file.se == all[i].file.se)
            continue;
        all[kept] = all[i];
        if (is_new && !vec_push(&linker->groups, (Group){.first = &all[kept]}))
            return false;
        vec_last(&linker->groups)->count++;
        vec_last(&linker->groups)->is_input |= all[kept++].is_input;
    }
    for (size_t i = 0; kept && i < linker->folder_count; i++)
        if (!intmap_put(&linker->folders, key_of(linker->found->folders.items[i].real_path, NULL), i + 1))
            return false;
    return true;
}

static bool attach_files(Linker *linker, FoundFolder *folder, Group *group) {
    Discovery *found = linker->found;
    group->is_linked = true;
    folder->first_raw = found->raw_files.count;
    folder->raw_count = group->count;
    for (const Candidate *own = group->first; own < group->first + group->count; own++)
        if (!vec_push(&found->raw_files, own->file) || (!own->is_input && !vec_push(&found->paths, own->file.path)))
            return fail_memory(linker->err);
    return !ends_with(group->first->domain, "_ui") || read_kernel_file(found, folder, linker->err);
}

/* The folder of its name is beside it, or one level up. */
static Path decoded_path(const char *home, const Group *group, bool is_above) {
    Path folder, path = {{0}};
    path_parent(&folder, home);
    path_join(&path, is_above ? folder.string : home, group->first->domain, &(sqtt_error){0});
    return path;
}

static bool link_by_name(Linker *linker, Group *group) {
    for (int is_above = 0; is_above < 2; is_above++) {
        uint64_t number =
            intmap_get(&linker->folders, key_of(decoded_path(group->first->home, group, is_above).string, NULL));
        if (number && !linker->found->folders.items[number - 1].raw_count)
            return attach_files(linker, &linker->found->folders.items[number - 1], group);
    }
    return true;
}

static bool is_near(const Group *group, const FoundFolder *folder) {
    Path parent, above;
    path_parent(&parent, folder->real_path);
    path_parent(&above, group->first->home);
    return !strcmp(group->first->home, parent.string) || !strcmp(above.string, parent.string) ||
           !strcmp(group->first->home, folder->real_path);
}

/* A folder that was renamed may be of any group near it, and reading both would count its waves twice. */
static bool link_renamed(Linker *linker, FoundFolder *folder) {
    Group *only = NULL;
    size_t count = 0;
    for (Group *group = linker->groups.items; group < linker->groups.items + linker->groups.count; group++) {
        if (!group->is_linked && group->is_input && group->first->file.prefix && is_near(group, folder)) {
            only = group;
            count++;
        }
    }
    for (Group *group = linker->groups.items; count > 1 && group <= only; group++) {
        if (!group->is_linked && group->is_input && group->first->file.prefix && is_near(group, folder)) {
            tally_add(linker->tally, DIAGNOSTIC_UNUSED_RAW_TRACE, "%s", group->first->file.path);
            group->is_linked = true;
        }
    }
    return count != 1 || attach_files(linker, folder, only);
}

/* The group of the objects that lie beside it. They are looked for, if only the trace was named. */
static bool find_objects(Linker *linker, const Group *group, int *number) {
    Discovery *found = linker->found;
    const RawFile *file = &group->first->file;
    Path folder, own;
    path_parent(&folder, file->path);
    uint64_t key = key_of(folder.string, NULL), known = intmap_get(&linker->object_groups, key);
    *number = known ? (int)known - 2 : NO_OBJECTS;
    for (size_t i = 0; !known && *number == NO_OBJECTS && i < found->groups.count; i++) {
        ObjectGroup range = found->groups.items[i];
        for (size_t k = range.first; *number == NO_OBJECTS && k < range.first + range.count; k++) {
            path_parent(&own, found->objects.items[k].path);
            *number =
                found->objects.items[k].mount == file->mount && !strcmp(own.string, folder.string) ? (int)i : *number;
        }
    }
    if (!known && *number == NO_OBJECTS && !discover_objects_in(found, folder.string, file->mount, number, linker->err))
        return false;
    /* Objects that were moved or named apart are still the process's, by their names. */
    *number = *number == NO_OBJECTS && found->groups.count == 1 ? 0 : *number;
    return intmap_put(&linker->object_groups, key, (uint64_t)*number + 2) || fail_memory(linker->err);
}

/* What is left of its folder may still have the code and the names of the counters. */
static bool find_remains(Linker *linker, const Group *group, FoundFolder *folder) {
    Path home;
    path_parent(&home, group->first->file.path);
    for (int is_above = 0; is_above < 2; is_above++) {
        Path path =
            decoded_path(folder->mount || (!is_above || strchr(home.string, '/')) ? home.string : group->first->home,
                         group, is_above);
        if (!intmap_get(&linker->folders, key_of(decoded_path(group->first->home, group, is_above).string, NULL)) &&
            (path_exists(folder->mount, path.string, "code.json") ||
             path_exists(folder->mount, path.string, "filenames.json")))
            return (folder->decoded = discovery_keep(linker->found, path.string)) || fail_memory(linker->err);
    }
    return true;
}

/* Two processes can each have a dispatch of one agent and number. The later then has its prefix in its name. */
static const char *unique_path(Linker *linker, const Group *group) {
    const Candidate *first = group->first;
    Buffer path = {0};
    buffer_format(&path, "%s/%s", first->home, first->domain);
    uint64_t key = key_of(buffer_string(&path), "raw");
    if (intmap_get(&linker->folders, key) || intmap_get(&linker->folders, key_of(buffer_string(&path), NULL))) {
        path.length = 0;
        buffer_format(&path, "%s/%s/%s", first->home, first->file.prefix ? first->file.prefix : "raw", first->domain);
    }
    const char *kept = path.failed || !intmap_put(&linker->folders, key, 1)
                           ? NULL
                           : discovery_keep(linker->found, buffer_string(&path));
    buffer_free(&path);
    return kept;
}

static bool lies_beside_the_profilers(const Linker *linker, const Group *group) {
    for (size_t i = 0; !is_domain_name(group->first->domain) && i < linker->groups.count; i++) {
        const Candidate *other = linker->groups.items[i].first;
        if (other->file.prefix && !strcmp(other->home, group->first->home))
            return true;
    }
    return false;
}

/* Sets *failure if no file of it begins like a trace. */
static bool add_domain(Linker *linker, Group *group, sqtt_error *failure) {
    const RawFile *file = &group->first->file;
    bool is_usable = false;
    sqtt_error cause;
    for (size_t i = group->count; !is_usable && i--;)
        is_usable = is_raw_trace(group->first[i].file.mount, group->first[i].file.path, &cause);
    if (!is_usable) {
        tally_add_many(linker->tally, DIAGNOSTIC_UNREADABLE_FILE, (int64_t)group->count, "%s", cause.message);
        linker->found->lacks_domains |= file->prefix != NULL;
        *failure = failure->status ? *failure : cause;
        return true;
    }
    if (lies_beside_the_profilers(linker, group))
        tally_add(linker->tally, DIAGNOSTIC_MISNAMED_RAW_TRACE, "%s", file->path);
    FoundFolder folder = {file->path, unique_path(linker, group), file->mount, .has_records = true,
                          .is_raw_only = true};
    if (!folder.real_path)
        return fail_memory(linker->err);
    return find_objects(linker, group, &folder.group) && find_remains(linker, group, &folder) &&
           attach_files(linker, &folder, group) &&
           (vec_push(&linker->found->folders, folder) || fail_memory(linker->err));
}

static bool link_all(Linker *linker, bool keep_going) {
    Discovery *found = linker->found;
    if (!gather(linker) || !(make_groups(linker) || fail_memory(linker->err)))
        return false;
    for (size_t i = 0; i < linker->groups.count; i++)
        if (!link_by_name(linker, &linker->groups.items[i]))
            return false;
    for (FoundFolder *folder = found->folders.items;
         linker->groups.count && folder && folder < found->folders.items + linker->folder_count; folder++)
        if (!folder->raw_count && !is_domain_name(path_base_name(folder->real_path)) && !link_renamed(linker, folder))
            return false;
    sqtt_error failure = {0};
    for (size_t i = 0; i < linker->groups.count; i++) {
        Group *group = &linker->groups.items[i];
        if (group->is_input && !group->is_linked && !add_domain(linker, group, &failure))
            return false;
    }
    bool has_others = found->folders.count;
    for (size_t i = 0; i < found->files.count; i++)
        has_others |= found->files.items[i].kind != FILE_RAW_TRACE && found->files.items[i].kind != FILE_AGENTS;
    if (!failure.status || has_others || keep_going)
        return true;
    *linker->err = failure;
    return false;
}

bool discover_raw_traces(Discovery *found, bool keep_going, Tally *tally, sqtt_error *err) {
    Linker linker = {found, .folder_count = found->folders.count, .tally = tally, .err = err};
    bool ok = link_all(&linker, keep_going);
    vec_free(&linker.candidates);
    vec_free(&linker.groups);
    intmap_free(&linker.folders);
    intmap_free(&linker.object_groups);
    intmap_free(&linker.looked_in);
    return ok;
}
