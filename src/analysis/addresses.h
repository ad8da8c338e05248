/* The blocks that follow addr_trace_* points: one memory access of a wave, lane by lane. */
#pragma once

#include "base/words.h"
#include "trace/funcmap.h"

/* Each is MISSING where the kind of access has no such part. */
typedef struct {
    int64_t address, base, offset, index;
} LaneAddress;

uint64_t block_active_lanes(const FuncmapEntry *entry, const Words *payload);
LaneAddress block_lane(const FuncmapEntry *entry, const Words *payload, int lane);

typedef struct {
    int64_t access_bytes, cache_line_bytes;
    int64_t banks; /* of LDS, each 4 bytes wide; 0 if unknown */
} MemoryModel;

/* Each is MISSING where it does not apply. */
typedef struct {
    int64_t stride;        /* the commonest step in bytes from one lane to the next; the smaller on a tie */
    int64_t lines, needed; /* cache lines touched, and the fewest that could hold the same bytes */
    int64_t bank_ways;     /* the most different words that lanes served together want from one bank */
} AccessPattern;

AccessPattern block_pattern(const FuncmapEntry *entry, const Words *payload, MemoryModel model);
