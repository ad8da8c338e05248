#include "source/folder/members.h"

#include <stdio.h>
#include <sys/stat.h>

#include "base/chars.h"
#include "format/json.h"
#include "source/folder/hardware_series.h"
#include "source/folder/manifest.h"
#include "source/folder/snapshots.h"

bool folder_find_stats(const FoundFolder *folder, Path *stats) {
    sqtt_error ignored;
    Path parent, name;
    const char *own = path_base_name(folder->real_path);
    path_parent(&parent, strcmp(own, path_base_name(folder->path)) != 0 ? folder->real_path : folder->path);
    snprintf(name.string, sizeof name.string, "stats_%s.csv", own);
    if (path_exists(folder->mount, parent.string, name.string))
        return path_join(stats, parent.string, name.string, &ignored);
    return path_exists(folder->mount, folder->path, "att_output.csv") &&
           path_join(stats, folder->path, "att_output.csv", &ignored);
}

static const char *kind_of_member(const char *name) {
    if (starts_with(name, "source_"))
        return "source";
    return ends_with(name, ".json") ? "trace-file" : NULL;
}

/* What is no regular file, or leads out of the folder, is no part of the capture. */
static bool visit_member(const FoundFolder *folder, const char *path, const char *kind, FileVisitor *visit, void *data,
                         sqtt_error *err) {
    Path parent;
    path_parent(&parent, path);
    return visit(data, path, is_own_file(folder->mount, parent.string, path_base_name(path)) ? kind : "foreign", err);
}

bool folder_visit_files(const FoundFolder *domain, FileVisitor *visit, void *data, sqtt_error *err) {
    if (domain->totals)
        return visit(data, domain->path, domain->totals == FILE_STATS ? "stats" : "trace-file", err);
    const FoundFolder *folder =
        domain->is_raw_only ? &(FoundFolder){domain->decoded, domain->decoded, .mount = domain->mount} : domain;
    if (!folder->path)
        return true;
    Listing listing = {0};
    Path path;
    bool ok = listing_read(&listing, folder->mount, folder->path, NULL, err);
    for (size_t i = 0; ok && i < listing.entries.count; i++) {
        const char *name = listing.entries.items[i].name, *kind = kind_of_member(name);
        if (kind)
            ok = path_join(&path, folder->path, name, err) && visit_member(folder, path.string, kind, visit, data, err);
    }
    listing_free(&listing);
    return ok && (!folder_find_stats(folder, &path) || visit_member(folder, path.string, "stats", visit, data, err));
}

/* These are found by their names, and may be links to anywhere. */
static bool is_fixed_name(const char *name) {
    static const char *const names[] = {"filenames.json", "occupancy.json", "code.json",
                                        "realtime.json",  "snapshots.json", "att_output.csv"};
    int64_t se;
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (!strcmp(name, names[i]))
            return true;
    return is_counter_file_name(name, &se);
}

static bool is_profilers_name(const char *name) {
    static const char *const stems[] = {"se", "wstates", "shaderdata_", "other_simd_se"};
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (starts_with(name, stems[i]) && is_digit(name[strlen(stems[i])]) && ends_with(name, ".json"))
            return true;
    return is_fixed_name(name);
}

static bool leads_to(const char *folder, const char *name, const struct stat *file) {
    Path path;
    struct stat status;
    return path_join(&path, folder, name, &(sqtt_error){0}) && !stat(path.string, &status) &&
           status.st_dev == file->st_dev && status.st_ino == file->st_ino;
}

/* A damaged list still names the files that come before the damage. */
static bool find_listed(const char *folder, const struct stat *file, bool *is_listed, const Reading *reading) {
    Manifest manifest = {0};
    Snapshots snapshots = {0};
    Path path;
    bool ok = manifest_read(&manifest, folder, 1, reading) || reading->err->status != SQTT_ERROR_MEMORY;
    if (ok && path_join(&path, folder, "snapshots.json", reading->err))
        ok = snapshots_read(&snapshots, path.string, reading) || reading->err->status != SQTT_ERROR_MEMORY;

    const ListedFiles *lists[] = {&manifest.waves, &manifest.shaderdata, &manifest.other_simd};
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++)
            *is_listed |= leads_to(folder, lists[list]->items[i].name, file);
    for (size_t i = 0; i < snapshots.count; i++)
        *is_listed |= leads_to(folder, snapshots.items[i].copy->bytes, file);
    manifest_clear(&manifest);
    vec_free(&snapshots);
    return ok;
}

static bool find_member(const char *folder, const char *path, bool *is_member, const Reading *reading) {
    struct stat file;
    Path real_folder, real_path, stats;
    *is_member = false;
    if (stat(path, &file) || !realpath(folder, real_folder.string) || !realpath(path, real_path.string))
        return true;
    *is_member = folder_find_stats(&(FoundFolder){.path = folder, .real_path = real_folder.string}, &stats) &&
                 leads_to("", stats.string, &file);

    /* A listed file cannot be a link out of its folder, so thousands of them need no look for a path elsewhere. */
    bool may_be_listed = file.st_nlink > 1 || starts_with(real_path.string, real_folder.string);
    Listing listing = {0};
    bool ok = listing_read(&listing, NULL, folder, may_be_listed ? is_profilers_name : is_fixed_name, reading->err) ||
              reading->err->status != SQTT_ERROR_MEMORY;
    for (size_t i = 0; i < listing.entries.count; i++)
        *is_member |= leads_to(folder, listing.entries.items[i].name, &file);
    listing_free(&listing);
    return ok && (*is_member || !may_be_listed || find_listed(folder, &file, is_member, reading));
}

bool folder_has_member(Context *context, const char *folder, const char *path, bool *is_member, sqtt_error *err) {
    Window window = {0};
    Tally ignored = {0};
    bool ok = find_member(folder, path, is_member, &(Reading){context, &window, &ignored, .err = err});
    window_free(&window);
    tally_clear(&ignored);
    return ok;
}
