#include "source/raw/cache.h"

#include "base/prefetch.h"

RawCache *raw_cache_new(const Discovery *found, Decoding *decoding, const RawSettings *settings) {
    RawCache *cache = malloc(sizeof *cache);
    if (!cache)
        return NULL;
    *cache = (RawCache){found,
                        decoding,
                        *settings,
                        new_array(RawEngine, found->raw_files.count),
                        new_array(RawEngine, found->raw_files.count),
                        new_array(ObjectCode, found->objects.count),
                        .objdump = {.program = settings->objdump}};
    for (size_t i = 0; cache->objects && i < found->objects.count; i++)
        cache->objects[i].file = &found->objects.items[i];
    if (cache->engines && cache->skimmed && cache->objects)
        return cache;
    raw_cache_free(cache);
    return NULL;
}

/* The largest files are taken first, so that no core is left alone with one at the end. */
typedef struct {
    RawCache *cache;
    RawEngine *engines; /* the cache's `engines` or `skimmed` */
    VEC(Keyed) files;
    pthread_t caller;
    atomic_size_t *taken, *unreported_bytes;
} Batch;

/* Only on the caller's thread. */
static void report_progress(const Batch *batch, size_t file) {
    context_progress(batch->cache->decoding->context, batch->cache->found->raw_files.items[file].path,
                     (int64_t)atomic_exchange(batch->unreported_bytes, 0));
}

/* Each job is a thread's whole share. */
static void decode_files(const void *shared, size_t job, void *result, void *scratch) {
    const Batch *batch = shared;
    RawCache *cache = batch->cache;
    (void)job, (void)result, (void)scratch;
    for (size_t next; (next = (*batch->taken)++) < batch->files.count;) {
        size_t number = batch->files.items[next].index;
        const RawFile *file = &cache->found->raw_files.items[number];
        batch->engines[number].only_launches = batch->engines == cache->skimmed;
        engine_decode(&batch->engines[number], file->mount, file->path, file->se, &cache->decoding->store,
                      cache->decoding->context);
        *batch->unreported_bytes += ~batch->files.items[next].key;
        if (pthread_equal(pthread_self(), batch->caller))
            report_progress(batch, number);
    }
}

static bool run_batch(Batch *batch) {
    size_t threads = min_size((size_t)batch->cache->decoding->jobs, batch->files.count);
    PrefetchPlan plan = {threads, sizeof(int64_t), batch, .run = decode_files};
    Prefetch *prefetch =
        sort_keyed(batch->files.items, batch->files.count) ? prefetch_start(&plan, (int)threads) : NULL;
    while (prefetch && prefetch_next(prefetch))
        continue;
    prefetch_stop(prefetch);
    return prefetch != NULL;
}

/* A failure that is not the file's fault is forgotten, so that the next question tries again. */
static bool settle_batch(const Batch *batch, sqtt_error *err) {
    bool ok = true;
    for (size_t i = 0; i < batch->files.count; i++) {
        RawEngine *engine = &batch->engines[batch->files.items[i].index];
        report_progress(batch, batch->files.items[i].index);
        if (!engine->has_failed || (engine->error && is_damage(engine->error)))
            continue;
        ok = fail_memory(err);
        *err = engine->error ? *engine->error : *err;
        engine_free(engine);
    }
    return ok;
}

static bool decode_into(RawCache *cache, RawEngine *engines, const FoundFolder *const *folders, size_t count,
                        sqtt_error *err) {
    atomic_size_t taken = 0, unreported_bytes = 0;
    Batch batch = {cache, engines, .caller = pthread_self(), .taken = &taken, .unreported_bytes = &unreported_bytes};
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        for (size_t k = folders[i]->first_raw; ok && k < folders[i]->first_raw + folders[i]->raw_count; k++) {
            const RawFile *file = &cache->found->raw_files.items[k];
            if (!engines[k].is_decoded)
                ok = vec_push(&batch.files, (Keyed){~(uint64_t)max_i64(file_size(file->mount, file->path), 0), k});
        }
    }
    ok = ((ok && (!batch.files.count || run_batch(&batch))) || fail_memory(err)) && settle_batch(&batch, err);
    vec_free(&batch.files);
    return ok;
}

bool raw_cache_decode(RawCache *cache, const FoundFolder *const *folders, size_t count, sqtt_error *err) {
    return decode_into(cache, cache->engines, folders, count, err);
}

bool raw_cache_skim(RawCache *cache, const FoundFolder *folder, sqtt_error *err) {
    return decode_into(cache, cache->skimmed, &folder, 1, err);
}

bool raw_cache_has(const RawCache *cache, const FoundFolder *folder) {
    return cache->engines[folder->first_raw].is_decoded;
}

void raw_cache_clear(RawCache *cache) {
    if (!cache)
        return;
    for (size_t i = 0; cache->engines && cache->skimmed && i < cache->found->raw_files.count; i++) {
        engine_free(&cache->engines[i]);
        engine_free(&cache->skimmed[i]);
    }
    for (size_t i = 0; cache->objects && i < cache->found->objects.count; i++)
        object_code_free(&cache->objects[i]);
    intmap_free(&cache->objdump.done);
    intmap_free(&cache->row_fits);
    mnemonics_free(&cache->mnemonics);
}

void raw_cache_free(RawCache *cache) {
    raw_cache_clear(cache);
    if (cache) {
        free(cache->engines);
        free(cache->skimmed);
        free(cache->objects);
    }
    free(cache);
}
