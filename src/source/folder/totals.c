#include "source/folder/totals.h"

#include "base/hash.h"
#include "isa/categories.h"
#include "source/copies.h"
#include "source/folder/attachments.h"
#include "source/folder/code_file.h"
#include "source/folder/stats.h"

static uint64_t key_of(const char *folder, Chars name) {
    return hash_pair(hash_bytes(folder, strlen(folder)), hash_bytes(name.start, chars_length(name)));
}

static uint64_t key_of_path(const char *path) {
    Path folder;
    path_parent(&folder, path);
    return key_of(folder.string, chars_of_string(path_base_name(path)));
}

/* The folder of a domain with only raw files may be one level above them. */
static bool note_domain(IntMap *known, const FoundFolder *folder) {
    Path home, above;
    path_parent(&home, folder->real_path);
    path_parent(&above, home.string);
    return intmap_put(known, key_of_path(folder->real_path), 1) &&
           (!folder->is_raw_only ||
            intmap_put(known, key_of(above.string, chars_of_string(path_base_name(folder->real_path))), 1));
}

static bool is_of_known_domain(const IntMap *known, const SideFile *file) {
    Path folder;
    path_parent(&folder, file->real_path);
    Chars name = chars_without_prefix(chars_of_string(path_base_name(file->real_path)), "stats_");
    name.end -= chars_end_with(name, ".csv") ? strlen(".csv") : 0;
    return intmap_get(known, key_of_path(folder.string)) || intmap_get(known, key_of(folder.string, name));
}

static bool add_domain(Discovery *found, const SideFile *file, IntMap *known) {
    FoundFolder domain = {file->path, file->real_path,      file->mount,
                          NO_OBJECTS, .totals = file->kind, .totals_source = file->source};
    Path folder, real_folder;
    path_parent(&folder, file->path);
    path_parent(&real_folder, file->real_path);
    domain.group = found->groups.count == 1 ? 0 : NO_OBJECTS;
    if (file->kind != FILE_CODE || strcmp(path_base_name(file->path), "code.json") != 0)
        return vec_push(&found->folders, domain);
    return (domain.decoded = discovery_keep(found, folder.string)) && vec_push(&found->folders, domain) &&
           intmap_put(known, key_of_path(real_folder.string), 1);
}

/* With NULL, all of them. */
static void drop_files(Discovery *found, const IntMap *known) {
    size_t kept = 0;
    for (const SideFile *file = found->files.items; file && file < found->files.items + found->files.count; file++)
        if (!holds_totals(file->kind) || (known && !is_of_known_domain(known, file)))
            found->files.items[kept++] = *file;
    found->files.count = kept;
}

/* A stats CSV that a search meets beside traces is usually that of a folder that was renamed, so it would count twice.
 * code.json has all that it has, and comes first. */
bool discover_totals(Discovery *found, sqtt_error *err) {
    IntMap known = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < found->folders.count; i++)
        ok = note_domain(&known, &found->folders.items[i]);
    drop_files(found, &known);
    ok = ok && drop_copied_totals(found);
    for (FileKind kind = FILE_CODE; kind <= FILE_STATS; kind++) {
        size_t earlier = found->folders.count;
        for (size_t i = 0; ok && i < found->files.count; i++) {
            const SideFile *file = &found->files.items[i];
            if (file->kind != kind || is_of_known_domain(&known, file))
                continue;
            if (file->is_input || !earlier || !strcmp(path_base_name(file->path), "code.json"))
                ok = add_domain(found, file, &known);
            else
                tally_add(&found->notes, DIAGNOSTIC_UNUSED_TOTALS, "%s", file->path);
        }
    }
    drop_files(found, NULL);
    intmap_free(&known);
    return ok || fail_memory(err);
}

typedef struct {
    TraceSource base;
    const FoundFolder *folder;
    ObjectFiles *objects;
    bool is_v2;
} TotalsSource;

static bool read_code(TraceSource *source, Code *code, const Reading *outside) {
    TotalsSource *self = (TotalsSource *)source;
    const FoundFolder *folder = self->folder;
    const Reading reading = reading_in(outside, folder->mount);
    StatsRows rows = {0};
    int64_t skipped = reading.tally->counts[DIAGNOSTIC_SKIPPED_LINE];
    bool ok = folder->totals == FILE_CODE ? code_read(code, folder->totals_source, &self->is_v2, &reading)
                                          : stats_read(&rows, folder->totals_source, true, &reading) &&
                                                code_from_rows(code, rows.items, rows.count, folder->path, &reading);
    vec_free(&rows);
    code->has_all_totals &= reading.tally->counts[DIAGNOSTIC_SKIPPED_LINE] == skipped;
    if (!ok)
        code_clear(code);
    return ok || reading_tolerates(&reading);
}

static bool index_totals(TraceSource *source, TraceIndex *index, Code *code, Occupancy *launches,
                         const Reading *reading) {
    const TotalsSource *self = (TotalsSource *)source;
    (void)launches;
    if (!read_code(source, code, reading) || !object_files_load(self->objects, reading->err))
        return false;
    bool has_samples = code->samples.count;
    *index = (TraceIndex){.has = {!has_samples, !self->is_v2, has_samples, .only_totals = true},
                          .layout = intern_string(reading->context, "totals"),
                          .generation = MISSING,
                          .lost_generation = true,
                          .category_names = CATEGORY_NAMES,
                          .objects = &self->objects->contents};
    return index->layout || fail_memory(reading->err);
}

static bool read_snapshots(const TraceSource *source, SnapshotTaker *take, void *data, const Reading *outside) {
    const FoundFolder *folder = ((const TotalsSource *)source)->folder;
    const Reading reading = reading_in(outside, folder->mount);
    return !folder->decoded ||
           folder_read_snapshots(&(FoundFolder){.path = folder->decoded, .mount = folder->mount}, take, data, &reading);
}

static Description describe(const TraceSource *source, TracePart part, size_t number) {
    Description description = {{0}};
    (void)part, (void)number;
    strncat(description.text, ((const TotalsSource *)source)->folder->path, sizeof description.text - 1);
    return description;
}

static void free_source(TraceSource *source) {
    free(source);
}

TraceSource *totals_source_new(const FoundFolder *folder, ObjectFiles *objects) {
    static const SourceFunctions functions = {.index = index_totals,
                                              .read_code = read_code,
                                              .read_snapshots = read_snapshots,
                                              .describe = describe,
                                              .free = free_source};
    TotalsSource *self = malloc(sizeof *self);
    if (self)
        *self = (TotalsSource){{&functions}, folder, objects, false};
    return (TraceSource *)self;
}
