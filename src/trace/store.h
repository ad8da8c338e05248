/* The instruction store: decoded waves, kept so that no question decodes one again. Up to a budget they are in memory,
 * and beyond it in a temporary file that has no name. A zeroed store is empty, and has no budget. */
#pragma once

#include "trace/instruction.h"

typedef struct {
    size_t budget, bytes_in_memory;
    Arena memory;
    int file;
    int64_t file_size;
    bool has_file, is_full; /* the second: the file cannot be made, or cannot grow */
    size_t readers;         /* streams that are open, and so may point into it */
} InstructionStore;

/* One wave in the store: its instructions, and then its links. A zeroed one is not there. */
typedef struct {
    WaveFacts facts;
    const void *memory; /* NULL if it is in the file */
    int64_t offset;
    size_t packed_count, link_count;
    bool is_stored, has_links;
    bool is_damaged; /* it could not be decoded, and has nothing */
} StoredWave;

/* The store's copy of a wave, or another's. */
typedef struct {
    const PackedInstruction *packed;
    const WaitLink *links;
    size_t packed_count, link_count;
} WaveContents;

/* Sets where they are in `wave`. False if there is no room anywhere, which costs only time. */
bool store_put(InstructionStore *store, WaveContents contents, StoredWave *wave);
/* A wave that is in the file is read into `scratch`. */
bool store_get(const InstructionStore *store, const StoredWave *wave, Buffer *scratch, WaveContents *contents,
               sqtt_error *err);
void store_clear(InstructionStore *store);
