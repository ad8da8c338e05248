#include "source/discovery.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/chars.h"
#include "base/files.h"
#include "format/archives.h"
#include "format/elf_file.h"
#include "source/copies.h"
#include "source/folder/manifest.h"
#include "source/object_names.h"
#include "source/raw/engine.h"
#include "source/raw/file_names.h"

enum { MAX_FOLDER_DEPTH = 100 };

typedef struct {
    Discovery *found;
    VEC(FoundObject) unclaimed;
    Tally *tally;
    sqtt_error *err;
    const Mount *mount; /* once it is inside an archive */
} Walk;

const char *discovery_keep(Discovery *found, const char *string) {
    return arena_copy_string(&found->strings, string, strlen(string));
}

static bool marks_trace_folder(const char *name) {
    int64_t se;
    return !strcmp(name, "filenames.json") || is_shaderdata_name(name, &se) ||
           is_wave_file_name(name, &(ListedFile){0});
}

/* Sorting the names of thousands of wave files would take longer than finding everything else. */
static bool is_of_interest(const char *name) {
    return !is_wave_file_name(name, &(ListedFile){0}) || ends_with(name, "_wv0.json");
}

/* Other programs write files of the last two names too, and so may a report. */
static bool is_trace_folder(const char *path, const Listing *listing) {
    int others = is_domain_name(path_base_name(path));
    for (size_t i = 0; i < listing->entries.count; i++) {
        FolderEntry entry = listing->entries.items[i];
        if (!entry.is_folder && marks_trace_folder(entry.name))
            return true;
        others += !entry.is_folder && (!strcmp(entry.name, "occupancy.json") || !strcmp(entry.name, "code.json"));
    }
    return others > 1;
}

static bool is_code_object(const Walk *walk, const char *path) {
    const char *name = path_base_name(path);
    return is_code_object_name(name, &(int64_t){0}) || (!ends_with(name, ".json") && !ends_with(name, ".csv") &&
                                                        !ends_with(name, ".att") && is_gpu_elf_file(walk->mount, path));
}

static bool add_object(Walk *walk, const char *path) {
    const char *name = path_base_name(path);
    FoundObject object = {discovery_keep(walk->found, path), guess_code_object_id(name), walk->mount,
                          .is_renamed = !is_code_object_name(name, &(int64_t){0})};
    return (object.path && vec_push(&walk->unclaimed, object) && vec_push(&walk->found->paths, object.path)) ||
           fail_memory(walk->err);
}

static bool add_folder(Walk *walk, const char *path, const Listing *listing) {
    Path real;
    if (!path_resolve(&real, walk->mount, path))
        return fail_errno(walk->err, path, "resolve");
    FoundFolder folder = {discovery_keep(walk->found, path), discovery_keep(walk->found, real.string), walk->mount,
                          .group = NO_OBJECTS};
    int64_t se;
    folder.decoded = folder.path;
    for (size_t i = 0; i < listing->entries.count; i++)
        folder.has_records |= is_shaderdata_name(listing->entries.items[i].name, &se);
    return (folder.path && folder.real_path && vec_push(&walk->found->folders, folder)) || fail_memory(walk->err);
}

static bool repeats_an_object(Discovery *found, size_t first, const FoundObject *object) {
    int64_t size = file_size(object->mount, object->path);
    for (size_t i = first; i < found->objects.count; i++) {
        const FoundObject *other = &found->objects.items[i];
        if ((other->id == object->id || object->id == MISSING) && file_size(other->mount, other->path) == size &&
            are_identical(object->mount, object->path, other->path)) {
            tally_add(&found->notes, DIAGNOSTIC_DUPLICATE_INPUT, "%s repeats %s", object->path, other->path);
            return true;
        }
    }
    return false;
}

/* Groups the unclaimed objects from `first_object` on, for the folders from `first_folder` on that have none nearer.
 * Those with the profiler's names come first, since they are surely of the trace. */
static bool claim(Walk *walk, size_t first_object, size_t first_folder) {
    Discovery *found = walk->found;
    ObjectGroup group = {found->objects.count, 0};
    if (walk->unclaimed.count == first_object)
        return true;
    for (int is_renamed = 0; is_renamed < 2; is_renamed++) {
        for (size_t i = first_object; i < walk->unclaimed.count; i++) {
            const FoundObject *object = &walk->unclaimed.items[i];
            if ((object->is_renamed && !object->is_named) == is_renamed &&
                !(is_renamed && repeats_an_object(found, group.first, object)) && !vec_push(&found->objects, *object))
                return fail_memory(walk->err);
        }
    }
    group.count = found->objects.count - group.first;
    walk->unclaimed.count = first_object;
    for (size_t i = first_folder; i < found->folders.count; i++)
        if (found->folders.items[i].group == NO_OBJECTS)
            found->folders.items[i].group = (int)found->groups.count;
    return vec_push(&found->groups, group) || fail_memory(walk->err);
}

/* Links can lead to one folder twice, or in a circle. */
static bool visit_once(Walk *walk, const char *path, bool as_archive, bool *is_new) {
    struct stat status;
    if (!path_status(walk->mount, path, &status))
        return fail_errno(walk->err, path, "open");
    uint64_t identity = hash_integer(2 * status.st_dev + as_archive + 1) + status.st_ino;
    *is_new = !intmap_get(&walk->found->visited, identity);
    return intmap_put(&walk->found->visited, identity, 1) || fail_memory(walk->err);
}

static bool note_marker_file(Discovery *found, const SideFile *file) {
    Path path;
    if (!marker_file_of(file->source, &path))
        return true;
    const char *kept = discovery_keep(found, path.string);
    return kept && vec_push(&found->paths, kept);
}

static bool add_side_file(Walk *walk, SideFile file) {
    Discovery *found = walk->found;
    Path real;
    bool is_new = false;
    if (!visit_once(walk, file.source, false, &is_new))
        return false;
    if (!is_new && file.is_input)
        tally_add(&found->notes, DIAGNOSTIC_DUPLICATE_INPUT, "%s was found already", file.path);
    if (!is_new)
        return true;
    bool is_spooled = file.source != file.path;
    file.real_path =
        discovery_keep(found, !is_spooled && path_resolve(&real, walk->mount, file.path) ? real.string : file.path);
    file.path = discovery_keep(found, file.path);
    file.source = is_spooled ? discovery_keep(found, file.source) : file.path;
    return (file.path && file.source && file.real_path && vec_push(&found->files, file) &&
            vec_push(&found->paths, file.path) && note_marker_file(found, &file)) ||
           fail_memory(walk->err);
}

/* A file with one of rocprofv3's names is kept even if it looks wrong, so that reading it says what is wrong. Stacks
 * count only when they are named: in a folder they are usually results. */
static bool come_across(Walk *walk, const char *path) {
    SideFile file = {FILE_RAW_TRACE, path, path, .mount = walk->mount};
    size_t ignored;
    if (!ends_with(path, ".att") &&
        (!side_file_recognise(&file, walk->found->context, walk->err) || holds_stacks(file.kind))) {
        if (!file.kind && walk->err->status != SQTT_ERROR_IO && walk->err->status != SQTT_ERROR_FORMAT)
            return false;
        if (!file.kind && !*walk->found->refusal)
            snprintf(walk->found->refusal, sizeof walk->found->refusal, "%s", walk->err->message);
        file.kind = kind_by_name(path, &ignored);
    }
    return !file.kind || file_size(walk->mount, path) == MISSING || add_side_file(walk, file);
}

static bool is_packed_input(const char *name) {
    static const char *const archives[] = {".zip", ".7z", ".tar", ".tgz", ".txz", ".tbz2", ".tzst"};
    static const char *const filters[] = {".gz", ".xz", ".zst", ".bz2", ".lz4"};
    for (size_t i = 0; i < COUNT_OF(archives); i++)
        if (ends_with(name, archives[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(filters); i++) {
        char plain[NAME_MAX + 1];
        if (!ends_with(name, filters[i]))
            continue;
        snprintf(plain, sizeof plain, "%.*s", (int)(strlen(name) - strlen(filters[i])), name);
        return ends_with(plain, ".tar") || ends_with(plain, ".att") || ends_with(plain, ".out") ||
               may_be_side_file(plain) || marks_trace_folder(plain);
    }
    return false;
}

/* As in X.att.bak, unless X.att is there too. */
static bool is_hidden_raw_trace(const Walk *walk, const char *path) {
    const char *name = path_base_name(path), *ending = strstr(name, ".att");
    Path original;
    snprintf(original.string, sizeof original.string, "%.*s.att", (int)((ending ? ending : name) - path), path);
    return (ending || strstr(name, "_shader_engine_")) && file_size(walk->mount, original.string) == MISSING &&
           is_raw_trace(walk->mount, path, &(sqtt_error){0});
}

static bool take_file(Walk *walk, const char *path, bool is_in_trace_folder) {
    const char *name = path_base_name(path);
    if (is_in_trace_folder &&
        (ends_with(name, ".json") || starts_with(name, "source_") || !strcmp(name, "att_output.csv")) &&
        !ends_with(name, "results.json"))
        return true;
    if (is_code_object(walk, path))
        return add_object(walk, path);
    if (ends_with(name, ".att") || may_be_side_file(name))
        return come_across(walk, path);
    if (is_packed_input(name))
        tally_add(&walk->found->notes, DIAGNOSTIC_UNOPENED_ARCHIVE, "%s", path);
    else if (is_hidden_raw_trace(walk, path))
        tally_add(&walk->found->notes, DIAGNOSTIC_MISNAMED_RAW_TRACE, "%s", path);
    return true;
}

static bool walk_folder(Walk *walk, const char *path, int depth);

static bool walk_entries(Walk *walk, const char *path, const Listing *listing, int depth) {
    bool is_domain = is_trace_folder(path, listing), ok = !is_domain || add_folder(walk, path, listing);
    for (size_t i = 0; ok && i < listing->entries.count; i++) {
        FolderEntry entry = listing->entries.items[i];
        Path child;
        ok = path_join(&child, path, entry.name, walk->err) &&
             (entry.is_folder ? walk_folder(walk, child.string, depth + 1) : take_file(walk, child.string, is_domain));
    }
    return ok;
}

static bool walk_folder(Walk *walk, const char *path, int depth) {
    if (depth > MAX_FOLDER_DEPTH)
        return fail(walk->err, SQTT_ERROR_FORMAT, "%s: folders are nested more than %d deep", path, MAX_FOLDER_DEPTH);
    size_t first_object = walk->unclaimed.count, first_folder = walk->found->folders.count;
    Listing listing = {0};
    bool is_new = false;
    bool ok = visit_once(walk, path, false, &is_new) &&
              (!is_new || listing_read(&listing, walk->mount, path, is_of_interest, walk->err));
    if (ok) {
        ok = walk_entries(walk, path, &listing, depth);
    } else if (walk->tally && depth && walk->err->status == SQTT_ERROR_IO) {
        tally_add(walk->tally, DIAGNOSTIC_UNREADABLE_FILE, "%s", walk->err->message);
        ok = true;
    }
    listing_free(&listing);
    return ok && (walk->found->folders.count == first_folder || claim(walk, first_object, first_folder));
}

/* Adds the code objects that lie directly in a folder. One that cannot be listed has none. */
static bool add_objects_in(Walk *walk, const char *folder, Listing *listing) {
    if (!listing_read(listing, walk->mount, folder, is_of_interest, walk->err))
        return walk->err->status != SQTT_ERROR_MEMORY;
    for (size_t i = 0; i < listing->entries.count; i++) {
        Path path;
        FolderEntry entry = listing->entries.items[i];
        if (!entry.is_folder && path_join(&path, folder, entry.name, walk->err) && is_code_object(walk, path.string) &&
            !add_object(walk, path.string))
            return false;
    }
    return true;
}

static bool holds_a_capture(const Walk *walk, const char *folder, const Listing *listing) {
    for (size_t i = 0; i < listing->entries.count; i++) {
        FolderEntry entry = listing->entries.items[i];
        Path path;
        sqtt_error ignored;
        if (!entry.is_folder ? marks_trace_folder(entry.name)
                             : path_join(&path, folder, entry.name, &ignored) &&
                                   path_exists(walk->mount, path.string, "filenames.json"))
            return true;
    }
    return false;
}

/* rocprofv3 leaves the code objects beside the trace folder, or in a <hostname> folder beside it. */
static bool look_beside(Walk *walk, const char *trace_folder) {
    Path parent, sibling;
    path_parent(&parent, trace_folder);
    Listing listing = {0};
    bool ok = add_objects_in(walk, parent.string, &listing), found_directly = walk->unclaimed.count;
    for (size_t i = 0; ok && !found_directly && i < listing.entries.count; i++) {
        if (!listing.entries.items[i].is_folder || starts_with(listing.entries.items[i].name, "ui_output"))
            continue;
        Listing inner = {0};
        size_t before = walk->unclaimed.count;
        ok = path_join(&sibling, parent.string, listing.entries.items[i].name, walk->err) &&
             add_objects_in(walk, sibling.string, &inner);
        if (ok && walk->unclaimed.count > before && holds_a_capture(walk, sibling.string, &inner))
            walk->unclaimed.count = before;
        listing_free(&inner);
    }
    listing_free(&listing);
    return ok;
}

/* Trace folders named one by one, as by a shell pattern, share the objects found beside the first. */
static bool borrow_group_of_sibling(Discovery *found) {
    if (found->folders.count < 2)
        return false;
    FoundFolder *own = vec_last(&found->folders), *before = own - 1;
    Path own_parent, parent_before, home = {{0}};
    path_parent(&own_parent, own->real_path);
    path_parent(&parent_before, before->real_path);
    if (before->group != NO_OBJECTS)
        path_parent(&home, found->objects.items[found->groups.items[before->group].first].path);
    if (strcmp(own_parent.string, parent_before.string) != 0 || starts_with(home.string, before->path))
        return false;
    own->group = before->group;
    return true;
}

static bool walk_input_folder(Walk *walk, const char *input) {
    Discovery *found = walk->found;
    size_t first = found->folders.count;
    if (!walk_folder(walk, input, 0))
        return false;
    bool is_lone_trace_folder = found->folders.count == first + 1 && !strcmp(found->folders.items[first].path, input);
    if (is_lone_trace_folder)
        found->folders.items[first].is_alone = true;
    if (is_lone_trace_folder && found->folders.items[first].group == NO_OBJECTS && !borrow_group_of_sibling(found) &&
        !look_beside(walk, found->folders.items[first].real_path))
        return false;
    return claim(walk, 0, first);
}

/* Leaves the file's kind unknown if it fails. One with a name of rocprofv3's is kept, so that reading it says what is
 * wrong. */
static bool recognise_input(Walk *walk, SideFile *file) {
    size_t ignored;
    file->is_input = true;
    if (side_file_recognise(file, walk->found->context, walk->err))
        return true;
    file->kind = walk->err->status == SQTT_ERROR_FORMAT ? kind_by_name(file->path, &ignored) : FILE_UNKNOWN;
    return file->kind;
}

static bool add_input(Walk *walk, SideFile file) {
    if (walk->found->assumes_folded && file.kind != FILE_PPROF)
        file.kind = FILE_FOLDED;
    return file.kind && add_side_file(walk, file);
}

static bool walk_input_file(Walk *walk, const char *input, bool may_unpack);

/* Sets *is_packed to false, and does nothing, if libarchive does not know the file. */
static bool walk_input_archive(Walk *walk, const char *input, bool *is_packed) {
    Discovery *found = walk->found;
    Unpacking unpacking = {found->most_unpacked_bytes, walk->tally, found->context, .is_plain = false};
    bool is_new = false;
    if (!visit_once(walk, input, true, &is_new))
        return false;
    if (!is_new)
        return true;
    Path top;
    size_t first = found->folders.count;
    Mount *mount = vec_reserve(&found->mounts, found->mounts.count + 1) || fail_memory(walk->err)
                       ? archive_unpack(input, &unpacking, walk->err)
                       : NULL;
    *is_packed = !unpacking.is_plain;
    if (!mount || !vec_push(&found->mounts, mount))
        return false;
    walk->mount = mount;
    if (*unpacking.only_file.string)
        return walk_input_file(walk, unpacking.only_file.string, false);
    return path_join(&top, input, "", walk->err) && walk_folder(walk, top.string, 0) && claim(walk, 0, first);
}

/* The readers of text take gzip as it comes, so only what they cannot read is unpacked. */
static bool walk_other_file(Walk *walk, const char *input, bool may_unpack) {
    SideFile file = {FILE_UNKNOWN, input, input, .mount = walk->mount};
    if (!recognise_input(walk, &file) && !is_damage(walk->err))
        return false;
    bool takes_no_gzip = file.kind == FILE_DATABASE || file.kind == FILE_RESULTS || file.kind == FILE_CODE ||
                         (!file.kind && is_packed_input(path_base_name(input)));
    bool is_packed = may_unpack && (file.is_binary || (file.is_gzip && takes_no_gzip));
    sqtt_error refusal = *walk->err;
    if (is_packed && walk_input_archive(walk, input, &is_packed))
        return true;
    if (is_packed)
        return false;
    *walk->err = refusal;
    return add_input(walk, file);
}

static bool walk_input_file(Walk *walk, const char *input, bool may_unpack) {
    const char *name = path_base_name(input);
    if (is_elf_file(walk->mount, input))
        return add_object(walk, input) && claim(walk, 0, 0);
    Path folder;
    path_parent(&folder, input);
    if (!strcmp(name, "filenames.json"))
        return walk_input_folder(walk, folder.string);
    if (marks_trace_folder(name) || (ends_with(name, ".json") && strcmp(name, "code.json") != 0 &&
                                     path_exists(walk->mount, folder.string, "filenames.json")))
        return fail(walk->err, SQTT_ERROR_FORMAT, "%s: this is one file of a trace; give its folder, %s", input,
                    folder.string);
    if (ends_with(name, ".att") || (strstr(name, ".att") && is_raw_trace(walk->mount, input, walk->err)))
        return is_raw_trace(walk->mount, input, walk->err) &&
               add_side_file(walk, (SideFile){FILE_RAW_TRACE, input, input, .mount = walk->mount, .is_input = true});
    return walk_other_file(walk, input, may_unpack);
}

/* A pipe can be read only once, so its contents are copied into memory. */
static bool walk_input_pipe(Walk *walk, const char *input) {
    Path source;
    bool is_standard = !strcmp(input, "-");
    if (!vec_reserve(&walk->found->spools, walk->found->spools.count + 1))
        return fail_memory(walk->err);
    int copy = spool_pipe(is_standard ? "/dev/stdin" : input, &source, walk->err);
    SideFile file = {FILE_UNKNOWN, is_standard ? "standard input" : input, .source = source.string};
    return copy >= 0 && vec_push(&walk->found->spools, copy) &&
           (recognise_input(walk, &file) || is_damage(walk->err)) && add_input(walk, file);
}

static bool note_named(Discovery *found, const char *path) {
    const char *kept = discovery_keep(found, path);
    return kept && vec_push(&found->named, kept);
}

bool discover(Discovery *found, const char *input, Tally *tally, sqtt_error *err) {
    struct stat status;
    Walk walk = {.found = found, .tally = tally, .err = err};
    if (!strcmp(input, "-") || !strcmp(input, "/dev/stdin") ||
        (starts_with(input, "/dev/fd/") && !stat(input, &status) && S_ISFIFO(status.st_mode)))
        return walk_input_pipe(&walk, input);
    if (stat(input, &status))
        return fail_errno(err, input, "open");
    Path path;
    if (!path_join(&path, "", input, err))
        return false;
    for (size_t length = strlen(input); length > 1 && path.string[length - 1] == '/';)
        path.string[--length] = '\0';
    if (!note_named(found, path.string))
        return fail_memory(err);
    bool ok =
        S_ISDIR(status.st_mode) ? walk_input_folder(&walk, path.string) : walk_input_file(&walk, path.string, true);
    vec_free(&walk.unclaimed);
    return ok;
}

bool discover_use_objects(Discovery *found, const Text *const *paths, size_t count, sqtt_error *err) {
    found->objects.count = found->groups.count = 0;
    for (size_t i = 0; i < found->folders.count; i++)
        found->folders.items[i].group = NO_OBJECTS;
    Walk walk = {.found = found, .err = err};
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        if ((ok = (note_named(found, paths[i]->bytes) || fail_memory(err)) && add_object(&walk, paths[i]->bytes)))
            vec_last(&walk.unclaimed)->is_named = true;
    ok = ok && claim(&walk, 0, 0);
    vec_free(&walk.unclaimed);
    return ok;
}

bool discover_objects_in(Discovery *found, const char *folder, const Mount *mount, int *group, sqtt_error *err) {
    Walk walk = {.found = found, .err = err, .mount = mount};
    Listing listing = {0};
    size_t before = found->groups.count;
    bool ok = add_objects_in(&walk, folder, &listing) && claim(&walk, 0, found->folders.count);
    *group = found->groups.count > before ? (int)before : *group;
    listing_free(&listing);
    vec_free(&walk.unclaimed);
    return ok;
}

void discovery_free(Discovery *found) {
    vec_free(&found->raw_files);
    vec_free(&found->folders);
    vec_free(&found->objects);
    free(found->objects_by_process);
    vec_free(&found->groups);
    vec_free(&found->files);
    vec_free(&found->paths);
    vec_free(&found->named);
    for (size_t i = 0; i < found->spools.count; i++)
        close(found->spools.items[i]);
    vec_free(&found->spools);
    for (size_t i = 0; i < found->mounts.count; i++)
        mount_free(found->mounts.items[i]);
    vec_free(&found->mounts);
    tally_clear(&found->notes);
    intmap_free(&found->visited);
    arena_free(&found->strings);
}
