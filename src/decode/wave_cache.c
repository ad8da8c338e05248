#include "decode/wave_cache.h"

/* Instructions take about twice the room of their text. */
enum { MOST_FILE_BYTES = 24 << 20, MOST_KEPT_BYTES = 64 << 20 };

void wave_cache_consider(WaveCache *cache, const ListedFiles *files) {
    int64_t total = 0;
    for (size_t i = 0; cache->bytes_read && !cache->waves && i < files->count && total <= MOST_FILE_BYTES; i++)
        total += max_i64(files->items[i].size, 0);
    if (total && total <= MOST_FILE_BYTES && cache->bytes_read >= total)
        cache->waves = new_array(KeptWave, files->count);
}

size_t wave_cache_offer(WaveCache *cache, const ListedFiles *files, const ListedFile *file, KeptWave wave) {
    size_t bytes = wave.count * sizeof(Instruction);
    cache->bytes_read += file->size;
    if (!cache->waves || !wave.instructions || wave_cache_find(cache, files, file) || cache->bytes + bytes > MOST_KEPT_BYTES)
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
