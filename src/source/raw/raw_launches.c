#include "source/raw/raw_launches.h"

#include "base/hash.h"
#include "source/raw/load_addresses.h"

/* A file that cannot be read is a warning as long as another can: each is one engine's, and stands alone. */
bool use_engines(RawSource *self, const Reading *reading) {
    const FoundFolder *folder = self->folder;
    const sqtt_error *failure = NULL;
    if (!folder->raw_count)
        return fail(reading->err, SQTT_ERROR_NO_DATA, "%s: --from-raw needs its .att files, and none is beside it",
                    folder->path);
    const RawEngine *engines = self->cache->engines;
    if (self->only_launches && !raw_cache_has(self->cache, folder)) {
        engines = self->cache->skimmed;
        if (!raw_cache_skim(self->cache, folder, reading->err))
            return false;
    } else if (!raw_cache_decode(self->cache, &folder, 1, reading->err)) {
        return false;
    }
    for (size_t i = folder->first_raw; i < folder->first_raw + folder->raw_count; i++) {
        UsedEngine engine = {&self->cache->found->raw_files.items[i], .decoded = &engines[i]};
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
        const OccupancyRow *rows = spooled_bytes(pieces->items[i], &indexing->piece, err);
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
        unit = architectures_of(targets_named(architecture->bytes)) == 1U << CDNA4 ? CDNA4_LDS_UNIT : LDS_UNIT;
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
            !vec_push(&indexing->launches->dispatches,
                      (DispatchEvent){dispatch.time, dispatch.entry, dispatch.queue, engine->file->se, resources}))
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

/* The format has no end mark, and a cut can fall where no wave is resident. Gives NULL if nothing shows one. */
static const char *sign_of_cut(const RawEngine *engine, size_t most_dispatches, size_t most_clock_pairs) {
    bool is_gfx9 = engine->generation == 9;
    size_t pairs = engine->clock_pairs.count;
    if (is_gfx9 && pairs == 1 && engine->launch_count && engine->clock_pairs.items->cycle <= engine->first_launch)
        return "it has the clock reading from before its dispatch, and not the one from after";
    if (engine->is_closed)
        return NULL;
    if (!engine->dispatches.count && !engine->launch_count)
        return engine->has_only_zeros ? "it is a header and then zeros" : "it holds no dispatch and no wave";
    if (engine->is_ragged)
        return "it ends inside a block of 32 bytes";
    if (engine->is_opened)
        return "it lacks the flush with which the profiler ends a trace";
    if (engine->dispatches.count < most_dispatches)
        return "another engine recorded more dispatches";
    return is_gfx9 && pairs < 2 && most_clock_pairs >= 2 ? "it lacks the clock readings that another engine has" : NULL;
}

/* A file that cannot be used was reported when it was decoded. */
static bool judge_engines(const RawSource *self, Occupancy *launches, Tally *tally) {
    size_t most_dispatches = 0, most_clock_pairs = 0;
    const UsedEngine *used = self->engines.items, *end = used + self->engines.count;
    for (const UsedEngine *engine = used; engine < end; engine++) {
        most_dispatches = max_size(most_dispatches, engine->decoded->dispatches.count);
        most_clock_pairs = max_size(most_clock_pairs, engine->decoded->clock_pairs.count);
    }
    for (size_t i = 0; i < self->folder->raw_count; i++) {
        const RawFile *file = &self->cache->found->raw_files.items[self->folder->first_raw + i];
        TracedEngine traced = {file->se, .is_cut = true};
        if (used < end && used->file == file) {
            const RawEngine *decoded = used++->decoded;
            traced.lost_data = engine_is_damaged(decoded);
            const char *sign = traced.lost_data ? NULL : sign_of_cut(decoded, most_dispatches, most_clock_pairs);
            traced.is_cut = sign != NULL;
            if (sign)
                tally_add(tally, DIAGNOSTIC_CUT_SHORT, "%s, of engine %d: %s", file->path, file->se, sign);
            if ((sign || traced.lost_data) && !vec_push(&launches->losses, (Loss){file->se, MISSING}))
                return false;
        }
        if (!vec_push(&launches->engines, traced))
            return false;
    }
    return true;
}

static bool add_engine(Indexing *indexing, const UsedEngine *engine) {
    const RawEngine *decoded = engine->decoded;
    if (!add_launches(indexing, engine))
        return false;
    report_damage(engine, indexing->reading->tally);
    indexing->launches->undetailed_waves += decoded->undetailed_waves;
    bool ok = add_dispatches(indexing, engine);
    for (size_t i = 0; ok && i < decoded->losses.count; i++)
        ok = vec_push(&indexing->launches->losses, (Loss){engine->file->se, decoded->losses.items[i]});
    return ok || fail_memory(indexing->reading->err);
}

bool list_launches(RawSource *self, const Code *code, Occupancy *launches, const Reading *reading) {
    Indexing indexing = {self, code, launches, .reading = reading};
    bool ok = judge_engines(self, launches, reading->tally) || fail_memory(reading->err);
    launches->present = true;
    for (size_t i = 0; ok && i < self->engines.count; i++)
        ok = add_engine(&indexing, &self->engines.items[i]);
    intmap_free(&indexing.kernel_ids);
    buffer_free(&indexing.piece);
    return ok;
}

bool raw_read_launches(const FoundFolder *folder, RawCache *cache, const Code *code, Occupancy *launches,
                       const Reading *outside) {
    RawSource *self = (RawSource *)raw_source_new(folder, cache);
    if (!self)
        return fail_memory(outside->err);
    Reading reading = *outside;
    reading.keep_going = self->only_launches = true;
    bool ok = use_engines(self, &reading) && (locate_by_markers(self) || fail_memory(reading.err)) &&
              list_launches(self, code, launches, &reading);
    self->base.functions->free(&self->base);
    return ok;
}
