#include "source/folder/attachments.h"

#include <unistd.h>

#include "source/folder/hardware_series.h"
#include "source/folder/members.h"
#include "source/folder/snapshots.h"
#include "source/folder/stats.h"

bool folder_read_counters(const FoundFolder *folder, CounterSamples *samples, bool *is_partial,
                          const Reading *reading) {
    Listing listing = {0};
    bool ok = listing_read(&listing, folder->mount, folder->path, NULL, reading->err);
    for (size_t i = 0; ok && i < listing.entries.count; i++) {
        const char *name = listing.entries.items[i].name;
        size_t before = samples->count;
        int64_t se;
        Path path;
        if (!is_counter_file_name(name, &se))
            continue;
        if (path_join(&path, folder->path, name, reading->err) &&
            counter_file_read(samples, path.string, (int)se, reading))
            continue;
        samples->count = before;
        *is_partial = true;
        ok = reading_tolerates(reading);
    }
    listing_free(&listing);
    return ok;
}

bool folder_read_other_simd(const FoundFolder *folder, const ListedFiles *files, int se, NeighbourIssues *issues,
                            int64_t *cu, bool *is_partial, const Reading *reading) {
    for (size_t i = 0; i < files->count; i++) {
        const ListedFile *file = &files->items[i];
        Path path;
        if (file->se != se)
            continue;
        if (file->size != MISSING && path_join(&path, folder->path, file->name, reading->err) &&
            other_simd_read(issues, cu, path.string, reading))
            continue;
        *is_partial = true;
        if (file->size != MISSING && !reading_tolerates(reading))
            return false;
    }
    return true;
}

/* A copy that is not there is common, since people leave sources out of the captures that they share. */
static bool read_snapshot(const FoundFolder *folder, int descriptor, Snapshot snapshot, SnapshotTaker *take, void *data,
                          sqtt_error *err) {
    int64_t size;
    Path path;
    if (!size_of_member(folder->path, descriptor, "snapshots.json", snapshot.copy->bytes, &size, err))
        return false;
    if (size == MISSING)
        return true;
    Buffer contents = {0};
    bool ok = path_join(&path, folder->path, snapshot.copy->bytes, err) &&
              file_read_whole(&contents, folder->mount, path.string, err) &&
              take(data, snapshot.path, buffer_string(&contents), contents.length, err);
    buffer_free(&contents);
    return ok;
}

bool folder_read_snapshots(const FoundFolder *folder, SnapshotTaker *take, void *data, const Reading *reading) {
    if (!path_exists(folder->mount, folder->path, "snapshots.json"))
        return true;
    int descriptor = open_folder(folder->mount, folder->path, reading->err);
    if (descriptor < 0)
        return reading_tolerates(reading);
    Snapshots snapshots = {0};
    Path path;
    bool ok = path_join(&path, folder->path, "snapshots.json", reading->err) &&
              snapshots_read(&snapshots, path.string, reading);
    for (size_t i = 0; ok && i < snapshots.count; i++)
        ok = read_snapshot(folder, descriptor, snapshots.items[i], take, data, reading->err) ||
             reading_tolerates(reading);
    close(descriptor);
    vec_free(&snapshots);
    return ok || reading_tolerates(reading);
}

bool folder_read_totals(const FoundFolder *folder, TotalsTaker *take, void *data, const Reading *reading) {
    Path path;
    if (!folder_find_stats(folder, &path))
        return true;
    StatsRows rows = {0};
    bool ok = stats_read(&rows, path.string, false, reading)
                  ? take(data, path_base_name(path.string), rows.items, rows.count, reading->err)
                  : reading_tolerates(reading);
    vec_free(&rows);
    return ok;
}
