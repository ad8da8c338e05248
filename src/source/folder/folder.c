#include "source/folder/folder.h"

#include "isa/categories.h"
#include <stdio.h>
#include <unistd.h>

#include "format/json.h"
#include "source/folder/attachments.h"
#include "source/folder/code_file.h"
#include "source/folder/occupancy_file.h"
#include "source/folder/realtime_file.h"
#include "source/folder/shaderdata.h"
#include "source/folder/wave_file.h"

/* Small files share a job, since handing one over costs as much as reading a few kilobytes. */
enum { JOB_BYTES = 512 << 10, FILE_OVERHEAD_BYTES = 8 << 10 };

typedef struct {
    TraceSource base;
    const FoundFolder *folder;
    ObjectFiles *objects;
    int threads;
    Manifest manifest;
} FolderSource;

static const char *const V2_CATEGORY_NAMES[CATEGORY_COUNT] = {
    "none",  "smem",   "salu",  "vmem",  "flat",   "lds",     "valu",    "jump",    "next",
    "immed", "branch", "getpc", "setpc", "swappc", "lane-io", "pc-info", "wave-end"};

static const FolderSource *self_of(const TraceSource *source) {
    return (const FolderSource *)source;
}

static Reading inside(const TraceSource *source, const Reading *reading) {
    return reading_in(reading, self_of(source)->folder->mount);
}

static bool find_file(const FolderSource *self, const char *name, Path *path) {
    return path_exists(self->folder->mount, self->folder->path, name) &&
           path_join(path, self->folder->path, name, &(sqtt_error){0});
}

/* The small files are optional, and under --keep-going a damaged one counts as absent. */
static bool read_manifest(FolderSource *self, const Reading *reading) {
    if (manifest_read(&self->manifest, self->folder->path, self->threads, reading))
        return true;
    bool was_lost = self->manifest.is_lost;
    manifest_clear(&self->manifest);
    self->manifest.is_lost = true;
    return !was_lost && reading_tolerates(reading) &&
           manifest_read(&self->manifest, self->folder->path, self->threads, reading);
}

static bool insist_on(const FolderSource *self, const char *name, const Reading *reading) {
    bool exists = path_exists(self->folder->mount, self->folder->path, name);
    if (!exists)
        tally_add(reading->tally, DIAGNOSTIC_INCOMPLETE_FOLDER, "%s/%s", self->folder->path, name);
    return exists;
}

/* Where no wave was traced, code.json has no totals to lose. */
static void report_lost_files(const FolderSource *self, const Reading *reading) {
    insist_on(self, "filenames.json", reading);
    if (self->manifest.thread_trace)
        insist_on(self, "occupancy.json", reading);
    if (self->manifest.waves.count || self->manifest.pc_sampling)
        insist_on(self, "code.json", reading);
}

static bool read_launches(const FolderSource *self, Occupancy *launches, const Reading *reading) {
    Path path;
    if (!find_file(self, "occupancy.json", &path) || occupancy_read(launches, path.string, reading))
        return true;
    occupancy_clear(launches);
    return reading_tolerates(reading);
}

static bool read_code_file(FolderSource *self, Code *code, const Reading *reading) {
    Path path;
    bool is_v2 = self->manifest.is_v2;
    if (find_file(self, "code.json", &path) && !code_read(code, path.string, &is_v2, reading)) {
        code_clear(code);
        return reading_tolerates(reading);
    }
    self->manifest.is_v2 |= is_v2;
    return true;
}

static bool read_clock_pairs(const FolderSource *self, Realtime *realtime, const Reading *reading) {
    Path path;
    if (!find_file(self, "realtime.json", &path) || realtime_read(realtime, path.string, reading))
        return true;
    realtime_clear(realtime);
    return reading_tolerates(reading);
}

static const char *layout_of(const Manifest *manifest, const Occupancy *launches) {
    if (manifest->is_v2)
        return "V2";
    if (!manifest->version)
        return NULL;
    if (starts_with(manifest->version->bytes, "3.0"))
        return launches->is_coarse ? "V3a" : "V3b";
    return starts_with(manifest->version->bytes, "3.1") ? "3.1" : manifest->version->bytes;
}

static bool list_contents(const Manifest *manifest, TraceIndex *index) {
    for (size_t i = 0; i < manifest->waves.count; i++) {
        ListedFile file = manifest->waves.items[i];
        if (!vec_push(&index->waves, (ListedWave){file.se, file.simd, file.slot, file.begin, file.end,
                                                  max_i64(file.size, 0) / 2, file.size == MISSING, MISSING}))
            return false;
    }
    for (size_t i = 0; i < manifest->shaderdata.count; i++) {
        ListedFile file = manifest->shaderdata.items[i];
        if (!vec_push(&index->records, (ListedRecords){file.se, file.size == MISSING}))
            return false;
    }
    for (size_t i = 0; i < manifest->other_simd.count; i++) {
        int se = manifest->other_simd.items[i].se;
        if ((!i || se != manifest->other_simd.items[i - 1].se) && !vec_push(&index->other_simd_engines, se))
            return false;
    }
    for (size_t i = 0; i < manifest->counter_names.count; i++)
        if (!vec_push(&index->counter_names, manifest->counter_names.items[i]))
            return false;
    return true;
}

static bool index_folder(TraceSource *source, TraceIndex *index, Code *code, Occupancy *launches,
                         const Reading *outside) {
    FolderSource *self = (FolderSource *)source;
    const Manifest *manifest = &self->manifest;
    const Reading reading = inside(source, outside);
    if (!read_manifest(self, &reading) || !read_launches(self, launches, &reading) ||
        !read_code_file(self, code, &reading) || !read_clock_pairs(self, &index->realtime, &reading) ||
        !object_files_load(self->objects, reading.err))
        return false;
    report_lost_files(self, &reading);
    bool has_only_samples = manifest->is_lost && code->samples.count;
    index->lost_generation = manifest->is_lost;
    index->has = (Capabilities){.thread_trace = manifest->thread_trace && !has_only_samples,
                                .only_totals = manifest->is_lost && !manifest->waves.count &&
                                               !manifest->shaderdata.count && !launches->present,
                                .stalls = !manifest->is_v2,
                                .pc_samples = manifest->pc_sampling || has_only_samples,
                                .stochastic_samples = manifest->is_stochastic};
    index->generation = manifest->gfxip;
    if ((index->prediction = manifest->prediction))
        tally_add(reading.tally, DIAGNOSTIC_PREDICTION, "%s", manifest->prediction->bytes);
    index->category_names = manifest->is_v2 ? V2_CATEGORY_NAMES : CATEGORY_NAMES;
    index->objects = &self->objects->contents;
    const char *layout = layout_of(manifest, launches);
    if (layout && !(index->layout = intern_string(reading.context, layout)))
        return fail_memory(reading.err);
    return list_contents(manifest, index) || fail_memory(reading.err);
}

static bool read_code(TraceSource *source, Code *code, const Reading *outside) {
    const Reading reading = inside(source, outside);
    return read_manifest((FolderSource *)source, &reading) && read_code_file((FolderSource *)source, code, &reading);
}

static bool find_symbol(const TraceSource *source, int64_t code_object, int64_t address, const Text **symbol,
                        const Reading *reading) {
    return object_files_find_symbol(self_of(source)->objects, code_object, address, symbol, reading->err);
}

static bool know_wave_file(const FolderSource *self, int descriptor, WaveId id, KnownFile *file, sqtt_error *err) {
    const ListedFile *listed = &self->manifest.waves.items[id];
    return known_file(file, self->folder->mount, self->folder->path, descriptor, listed->name, listed->size, err);
}

static bool peek_wave(const TraceSource *source, WaveId id, WaveFacts *facts, const Reading *reading) {
    KnownFile file;
    return know_wave_file(self_of(source), -1, id, &file, reading->err) &&
           wave_file_peek(&file, facts, reading->window, reading->err);
}

static size_t job_size(const TraceSource *source, const WaveId *ids, size_t count) {
    size_t taken = 0;
    for (int64_t bytes = 0; taken < count && bytes < JOB_BYTES; taken++)
        bytes += self_of(source)->manifest.waves.items[ids[taken]].size + FILE_OVERHEAD_BYTES;
    return taken;
}

static void decode_waves(const TraceSource *source, const WaveJob *job, void *window) {
    const FolderSource *self = self_of(source);
    int descriptor = job->count > 2 ? open_folder(self->folder->mount, self->folder->path, &(sqtt_error){0}) : -1;
    for (size_t i = 0; i < job->count; i++) {
        DecodedWave *wave = &job->waves[i];
        KnownFile file;
        wave->bytes = self->manifest.waves.items[job->ids[i]].size;
        wave->has_failed = !know_wave_file(self, descriptor, job->ids[i], &file, &wave->error);
        if (!wave->has_failed)
            wave_file_read(&file, job, wave, window);
    }
    if (descriptor >= 0)
        close(descriptor);
}

static RecordReader *open_records(const TraceSource *source, int se, bool keep_going, sqtt_error *err) {
    const FolderSource *self = self_of(source);
    RecordPlan plan = {
        self->folder->mount, self->folder->path, &self->manifest.shaderdata, se, self->threads, keep_going, 0};
    return record_reader_open(&plan, err);
}

static bool read_counters(const TraceSource *source, CounterSamples *samples, bool *is_partial,
                          const Reading *outside) {
    const FolderSource *self = self_of(source);
    const ListedFiles *waves = &self->manifest.waves;
    const Reading reading = inside(source, outside);
    if (!folder_read_counters(self->folder, samples, is_partial, &reading))
        return false;
    /* The manifest does not list these files, but an engine that ran waves has one if any has. */
    for (size_t i = 0; samples->count && i < waves->count; i++) {
        char name[32];
        snprintf(name, sizeof name, "se%d_perfcounter.json", waves->items[i].se);
        if (!i || waves->items[i].se != waves->items[i - 1].se)
            *is_partial |= !insist_on(self, name, &reading);
    }
    return true;
}

static bool read_other_simd(const TraceSource *source, int se, NeighbourIssues *issues, int64_t *cu, bool *is_partial,
                            const Reading *outside) {
    const FolderSource *self = self_of(source);
    const Reading reading = inside(source, outside);
    return folder_read_other_simd(self->folder, &self->manifest.other_simd, se, issues, cu, is_partial, &reading);
}

static bool read_snapshots(const TraceSource *source, SnapshotTaker *take, void *data, const Reading *outside) {
    const Reading reading = inside(source, outside);
    return folder_read_snapshots(self_of(source)->folder, take, data, &reading);
}

static bool read_totals(const TraceSource *source, TotalsTaker *take, void *data, const Reading *outside) {
    const Reading reading = inside(source, outside);
    return folder_read_totals(self_of(source)->folder, take, data, &reading);
}

static const char *name_of_part(const Manifest *manifest, TracePart part, size_t number) {
    switch (part) {
    case PART_LAUNCHES:
        return "occupancy.json";
    case PART_CODE:
        return "code.json";
    case PART_WAVE:
        return manifest->waves.items[number].name;
    default:
        return manifest->shaderdata.items[number].name;
    }
}

static Description describe(const TraceSource *source, TracePart part, size_t number) {
    const FolderSource *self = self_of(source);
    Description description;
    snprintf(description.text, sizeof description.text, "%s/%s", self->folder->path,
             name_of_part(&self->manifest, part, number));
    return description;
}

static void free_source(TraceSource *source) {
    manifest_clear(&((FolderSource *)source)->manifest);
    free(source);
}

bool folder_lacks_waves(const FoundFolder *folder, int threads, bool *lacks_waves, const Reading *outside) {
    const Reading reading = reading_in(outside, folder->mount);
    Manifest manifest = {0};
    bool ok = manifest_read(&manifest, folder->path, threads, &reading);
    for (size_t i = 0; ok && i < manifest.waves.count; i++)
        *lacks_waves |= manifest.waves.items[i].size == MISSING;
    *lacks_waves |= manifest.is_lost;
    manifest_clear(&manifest);
    return ok || is_damage(reading.err);
}

TraceSource *folder_source_new(const FoundFolder *folder, ObjectFiles *objects, int threads) {
    static const SourceFunctions functions = {
        .index = index_folder,
        .read_code = read_code,
        .find_symbol = find_symbol,
        .peek_wave = peek_wave,
        .job_size = job_size,
        .decode_waves = decode_waves,
        .scratch_size = sizeof(Window),
        .free_scratch = window_free,
        .open_records = open_records,
        .next_records = record_reader_next,
        .close_records = record_reader_close,
        .read_counters = read_counters,
        .read_other_simd = read_other_simd,
        .read_snapshots = read_snapshots,
        .read_totals = read_totals,
        .describe = describe,
        .free = free_source,
    };
    FolderSource *self = malloc(sizeof *self);
    if (!self)
        return NULL;
    *self = (FolderSource){.base = {&functions}, .folder = folder, .objects = objects, .threads = threads};
    manifest_clear(&self->manifest);
    return &self->base;
}
