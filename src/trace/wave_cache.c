#include "trace/wave_cache.h"

/* Instructions take about twice the room of their text. */
enum { SMALL_FILE_BYTES = 8 << 10, MOST_FILE_BYTES = 32 << 20, MOST_KEPT_BYTES = 80 << 20 };

void wave_cache_consider(WaveCache *cache, const ListedFiles *files, size_t wanted_count) {
    bool is_whole_pass = wanted_count == files->count;
    int64_t total = 0;
    for (size_t i = 0; is_whole_pass && !cache->waves && i < files->count && total <= MOST_FILE_BYTES; i++)
        total += max_i64(files->items[i].size, 0);
    bool is_worthwhile = cache->has_had_whole_pass || total < SMALL_FILE_BYTES * (int64_t)files->count;
    if (total && total <= MOST_FILE_BYTES && is_worthwhile)
        cache->waves = new_array(KeptWave, files->count);
    cache->has_had_whole_pass |= is_whole_pass;
}

size_t wave_cache_offer(WaveCache *cache, const ListedFiles *files, const ListedFile *file, KeptWave wave) {
    size_t bytes = wave.count * sizeof(Instruction);
    if (!cache->waves || !wave.instructions || wave_cache_find(cache, files, file) ||
        cache->bytes + bytes > MOST_KEPT_BYTES)
        return 0;
    void *copy = arena_alloc(&cache->arena, bytes);
    if (!copy)
        return 0;
    wave.instructions = memcpy(copy, wave.instructions, bytes);
    cache->waves[file - files->items] = wave;
    cache->bytes += bytes;
    return bytes;
}

void wave_cache_free(WaveCache *cache) {
    free(cache->waves);
    arena_free(&cache->arena);
}
