#include "source/raw/raw_index.h"

#include "base/hash.h"
#include "source/folder/manifest.h"
#include "source/raw/raw_code.h"
#include "trace/opcodes.h"

/* A file that cannot be read is a warning as long as another can: each is one engine's, and stands alone. */
static bool use_engines(RawSource *self, const Reading *reading) {
    const FoundFolder *folder = self->folder;
    const sqtt_error *failure = NULL;
    if (!folder->raw_count)
        return fail(reading->err, SQTT_ERROR_NO_DATA, "%s: --from-raw needs its .att files, and none is beside it",
                    folder->path);
    if (!raw_cache_decode(self->cache, &folder, 1, reading->err))
        return false;
    for (size_t i = folder->first_raw; i < folder->first_raw + folder->raw_count; i++) {
        UsedEngine engine = {&self->cache->found->raw_files.items[i], .decoded = &self->cache->engines[i]};
        if (engine.decoded->has_failed) {
            failure = failure ? failure : engine.decoded->error;
            tally_add(reading->tally, DIAGNOSTIC_UNREADABLE_FILE, "%s", engine.decoded->error->message);
        } else if (self->generation && engine.decoded->generation != self->generation) {
            tally_add(reading->tally, DIAGNOSTIC_UNREADABLE_FILE, "%s: it is of gfx%d, and the other engines of gfx%d",
                      engine.file->path, engine.decoded->generation, self->generation);
        } else if (vec_push(&self->engines, engine)) {
            self->generation = engine.decoded->generation;
        } else {
            return fail_memory(reading->err);
        }
    }
    self->lacks_engines = self->engines.count < folder->raw_count;
    if (failure && !self->engines.count && !reading->keep_going) {
        *reading->err = *failure;
        return false;
    }
    return true;
}

bool raw_read_code(TraceSource *source, Code *code, const Reading *reading) {
    RawSource *self = (RawSource *)source;
    return use_engines(self, reading) && (!self->engines.count || find_code(self, code, reading));
}

typedef struct {
    RawSource *self;
    const Code *code;
    Occupancy *launches;
    const Reading *reading;
    IntMap kernel_ids; /* by location */
    Buffer piece;
} Indexing;

static KernelEntry describe_kernel(const Indexing *indexing, Location location) {
    const CodeFunction *function = code_function_at(indexing->code, MISSING, location.address);
    KernelEntry kernel = {(uint32_t)indexing->launches->kernels.count + 1, NULL,
                          intern_format(indexing->reading->context, "%lld / 0x%llx", (long long)location.code_object,
                                        (unsigned long long)location.address),
                          location.code_object ? location.code_object : MISSING, location.address};
    if (!location.code_object && function && location.address <= function->last_address)
        kernel.symbol = function->symbol;
    return kernel;
}

/* 0 stands for the unknown kernel. False if memory ran out. */
static bool find_kernel(Indexing *indexing, const UsedEngine *engine, uint32_t *id) {
    Location location = engine->locations[*id];
    uint64_t key = hash_pair((uint64_t)location.code_object, (uint64_t)location.address);
    if (*id == NOWHERE || (*id = (uint32_t)intmap_get(&indexing->kernel_ids, key)))
        return true;
    KernelEntry kernel = describe_kernel(indexing, location);
    *id = kernel.id;
    return kernel.address_label && vec_push(&indexing->launches->kernels, kernel) &&
           intmap_put(&indexing->kernel_ids, key, kernel.id);
}

static bool add_launches(Indexing *indexing, const UsedEngine *engine) {
    const Pieces *pieces = &engine->decoded->occupancy;
    sqtt_error *err = indexing->reading->err;
    for (size_t i = 0; i < pieces->count; i++) {
        const OccupancyRow *rows =
            spool_get(&indexing->self->cache->decoding->store, pieces->items[i], &indexing->piece, err);
        if (!rows)
            return false;
        for (size_t k = 0; k < pieces->items[i].size / sizeof *rows; k++)
            if (!vec_push(&indexing->launches->rows, rows[k]) ||
                !find_kernel(indexing, engine, &vec_last(&indexing->launches->rows)->kernel_id))
                return fail_memory(err);
    }
    return true;
}

/* The header of a trace from 2025 does not tell an MI350, which counts LDS in larger units, from the others. */
static int64_t lds_bytes_of(const RawSource *self, const RawEngine *engine, int64_t units) {
    const Text *architecture = self->used_objects.contents.architecture;
    int64_t unit = engine->lds_unit;
    if (architecture)
        unit = architectures_named(architecture->bytes) == 1U << CDNA4 ? CDNA4_LDS_UNIT : LDS_UNIT;
    return unit || !units ? units * unit : MISSING;
}

static bool add_dispatches(Indexing *indexing, const UsedEngine *engine) {
    for (size_t i = 0; i < engine->decoded->dispatches.count; i++) {
        RawDispatch dispatch = engine->decoded->dispatches.items[i];
        Resources resources = {dispatch.vgprs,
                               MISSING,
                               dispatch.sgprs,
                               lds_bytes_of(indexing->self, engine->decoded, dispatch.lds_units),
                               dispatch.workgroup_size,
                               MISSING,
                               MISSING};
        if (!find_kernel(indexing, engine, &dispatch.entry) ||
            !vec_push(&indexing->launches->dispatches, (DispatchEvent){dispatch.entry, resources}))
            return false;
    }
    return true;
}

static void report_damage(const UsedEngine *engine, Tally *tally) {
    const RawEngine *decoded = engine->decoded;
    const char *path = engine->file->path;
    if (decoded->losses.count)
        tally_add_many(tally, DIAGNOSTIC_PACKET_LOSS, (int64_t)decoded->losses.count, "%s", path);
    if (decoded->skipped_tokens)
        tally_add_many(tally, DIAGNOSTIC_DAMAGED_TRACE, decoded->skipped_tokens, "%s: at byte %lld", path,
                       (long long)decoded->first_skipped_at);
    if (decoded->stopped_at != MISSING)
        tally_add(tally, DIAGNOSTIC_DAMAGED_TRACE, "%s: everything from byte %lld on", path,
                  (long long)decoded->stopped_at);
}

static bool add_contents(RawSource *self, const UsedEngine *engine, TraceIndex *index) {
    const RawEngine *decoded = engine->decoded;
    int se = engine->file->se;
    for (size_t i = 0; i < decoded->waves.count; i++) {
        const RawWave *wave = &decoded->waves.items[i];
        index->is_incomplete |= !wave->has_ended;
        if (!vec_push(&self->waves, (WavePlace){(uint32_t)(engine - self->engines.items), (uint32_t)i}) ||
            !vec_push(&index->waves, (ListedWave){se, place_simd(wave->place), place_slot(wave->place), wave->begin,
                                                  wave->end, (int64_t)(wave->row_count * sizeof(PackedInstruction)),
                                                  false, place_cu(wave->place)}))
            return false;
    }
    for (size_t i = 0; i < decoded->clock_pairs.count; i++)
        if (!vec_push(&index->realtime.pairs, decoded->clock_pairs.items[i]))
            return false;
    index->realtime.frequency = decoded->frequency ? decoded->frequency : index->realtime.frequency;
    return (!decoded->records.count || vec_push(&index->records, (ListedRecords){se, false})) &&
           (!decoded->other_simd.count || vec_push(&index->other_simd_engines, se));
}

static bool add_engine(Indexing *indexing, const UsedEngine *engine, TraceIndex *index) {
    int se = engine->file->se;
    if (!add_launches(indexing, engine))
        return false;
    bool ok = add_dispatches(indexing, engine) && add_contents(indexing->self, engine, index);
    if (ok && engine_is_damaged(engine->decoded)) {
        report_damage(engine, indexing->reading->tally);
        index->is_incomplete = true;
        ok = vec_push(&indexing->launches->losses, (Loss){se, MISSING});
        for (size_t i = 0; ok && i < engine->decoded->losses.count; i++)
            ok = vec_push(&indexing->launches->losses, (Loss){se, engine->decoded->losses.items[i]});
    }
    return ok || fail_memory(indexing->reading->err);
}

static bool add_name(TraceIndex *index, const Text *name) {
    return name && vec_push(&index->counter_names, name);
}

static bool take_names_of_folder(const FoundFolder *folder, TraceIndex *index, const Reading *outside) {
    Tally ignored = {0};
    Reading reading = reading_in(outside, folder->mount);
    reading.tally = &ignored;
    Manifest manifest = {0};
    bool ok = manifest_read(&manifest, folder->decoded, 1, &reading) || is_damage(reading.err);
    for (size_t i = 0; ok && i < manifest.counter_names.count; i++)
        ok = add_name(index, manifest.counter_names.items[i]) || fail_memory(reading.err);
    manifest_clear(&manifest);
    tally_clear(&ignored);
    return ok;
}

static bool name_counters(const RawSource *self, TraceIndex *index, const Reading *reading) {
    const Text *given = self->cache->settings.counter_names;
    int64_t banks = 0;
    for (size_t i = 0; i < self->engines.count; i++)
        banks = max_i64(banks, self->engines.items[i].decoded->counter_banks);
    for (const char *at = given && banks ? given->bytes : ""; *(at += strspn(at, ", ")); at += strcspn(at, ", "))
        if (!add_name(index, intern(reading->context, at, strcspn(at, ", "))))
            return fail_memory(reading->err);
    if (banks && !given && self->folder->decoded && !take_names_of_folder(self->folder, index, reading))
        return false;
    if (index->counter_names.count || !banks)
        return true;
    tally_add(reading->tally, DIAGNOSTIC_UNNAMED_COUNTERS, "%s", self->engines.items[0].file->path);
    for (int i = 0; i < banks * COUNTERS_PER_BANK; i++)
        if (!add_name(index, intern_format(reading->context, "counter%d", i)))
            return fail_memory(reading->err);
    return true;
}

/* rocprofv2 traced one kernel, and wrote its symbol down. */
static bool name_only_kernel(const RawSource *self, Occupancy *launches, Context *context) {
    const char *symbol = self->folder->kernel_symbol;
    return !symbol || launches->kernels.count != 1 ||
           (launches->kernels.items[0].symbol = intern_string(context, symbol));
}

bool raw_index(TraceSource *source, TraceIndex *index, Code *code, Occupancy *launches, const Reading *reading) {
    RawSource *self = (RawSource *)source;
    if (!raw_read_code(source, code, reading))
        return false;
    *index = (TraceIndex){.has = {.thread_trace = true, .stalls = true},
                          .layout = intern_string(reading->context, "raw"),
                          .generation = self->generation ? self->generation : MISSING,
                          .category_names = CATEGORY_NAMES,
                          .objects = &self->used_objects.contents,
                          .is_incomplete = self->lacks_engines};
    if (!index->layout || !program_build(&self->program, code, self->generation))
        return fail_memory(reading->err);
    if (!self->engines.count)
        return true;
    launches->present = true;
    Indexing indexing = {self, code, launches, .reading = reading};
    bool ok = true;
    for (size_t i = 0; ok && i < self->engines.count; i++)
        ok = add_engine(&indexing, &self->engines.items[i], index);
    intmap_free(&indexing.kernel_ids);
    buffer_free(&indexing.piece);
    realtime_finish(&index->realtime, self->engines.items[0].file->path, reading->tally);
    return ok && name_counters(self, index, reading) &&
           (name_only_kernel(self, launches, reading->context) || fail_memory(reading->err));
}
