/* The trace source for the .att files of one dispatch. */
#pragma once

#include "source/discovery.h"
#include "source/raw_settings.h"
#include "trace/domain.h"
#include "trace/source.h"

typedef struct RawCache RawCache;

/* What they are given must outlive them. NULL if memory ran out. */
RawCache *raw_cache_new(const Discovery *found, Decoding *decoding, const RawSettings *settings);
TraceSource *raw_source_new(const FoundFolder *folder, RawCache *cache);

/* Decodes the tokens of these domains on all cores. Damage is left for their sources to report. */
bool raw_cache_decode(RawCache *cache, const FoundFolder *const *folders, size_t count, sqtt_error *err);
bool raw_cache_has(const RawCache *cache, const FoundFolder *folder);
/* Only the launches, into a zeroed `launches`, for a domain whose waves come from its folder. */
bool raw_read_launches(const FoundFolder *folder, RawCache *cache, const Code *code, Occupancy *launches,
                       const Reading *reading);
/* Along with the spool, when no source is left. These two accept NULL. */
void raw_cache_clear(RawCache *cache);
void raw_cache_free(RawCache *cache);
