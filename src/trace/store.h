/* The instruction store: decoded waves, kept in a spool so that no question decodes one again. */
#pragma once

#include "base/spool.h"
#include "trace/instruction.h"

/* One wave in the store: its instructions, and then its links. A zeroed one is not there. */
typedef struct {
    WaveFacts facts;
    Spooled piece;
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
bool store_put(Spool *store, WaveContents contents, StoredWave *wave);
/* A wave that is in the file is read into `scratch`. */
bool store_get(const StoredWave *wave, Buffer *scratch, WaveContents *contents, sqtt_error *err);
