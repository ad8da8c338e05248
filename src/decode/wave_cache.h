/* Keeps the instructions of a domain that is read again and again, as by a page of many reports, if they are few. */
#pragma once

#include "read/manifest.h"
#include "read/wave_file.h"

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
    int64_t bytes_read;
} WaveCache;

/* Counts a file as read, and gives the bytes that it took to keep its instructions, if it did. */
size_t wave_cache_offer(WaveCache *cache, const ListedFiles *files, const ListedFile *file, KeptWave wave);
/* Before each pass over some of the files: starts keeping if as much as all of them has been read already. */
void wave_cache_consider(WaveCache *cache, const ListedFiles *files);
void wave_cache_free(WaveCache *cache);

static inline const KeptWave *wave_cache_find(const WaveCache *cache, const ListedFiles *files, const ListedFile *file) {
    return cache->waves && cache->waves[file - files->items].instructions ? &cache->waves[file - files->items] : NULL;
}
