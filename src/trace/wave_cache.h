/* Keeps the instructions of a domain that is read again and again, as by a page of many reports, if they are few. */
#pragma once

#include "source/folder/manifest.h"
#include "source/folder/wave_file.h"

typedef struct {
    WaveFacts facts;
    const Instruction *instructions; /* NULL unless the wave is kept */
    size_t count;
} KeptWave;

/* A zeroed cache is empty. */
typedef struct {
    KeptWave *waves; /* by the position of the file in the manifest; NULL while nothing is to be kept */
    Arena arena;
    size_t bytes;
    bool has_had_whole_pass;
} WaveCache;

/* Gives the bytes that it took to keep the wave, if it did. */
size_t wave_cache_offer(WaveCache *cache, const ListedFiles *files, const ListedFile *file, KeptWave wave);
/* Before each pass over instructions. Keeping starts with the second over all files, or the first if they are so small
 * that opening them is most of the work. */
void wave_cache_consider(WaveCache *cache, const ListedFiles *files, size_t wanted_count);
void wave_cache_free(WaveCache *cache);

static inline const KeptWave *wave_cache_find(const WaveCache *cache, const ListedFiles *files,
                                              const ListedFile *file) {
    return cache->waves && cache->waves[file - files->items].instructions ? &cache->waves[file - files->items] : NULL;
}
