/* What is kept of raw traces while their domains come and go: each file is decoded once, and each function listed once.
 */
#pragma once

#include "source/raw/engine.h"
#include "source/raw/objdump.h"
#include "source/raw/raw.h"

struct RawCache {
    const Discovery *found;
    Decoding *decoding;
    RawSettings settings;
    RawEngine *engines;  /* one for each of found->raw_files */
    RawEngine *skimmed;  /* likewise, with only their launches */
    ObjectCode *objects; /* one for each of found->objects */
    Mnemonics mnemonics;
    IntMap row_fits; /* for program_build */
    Objdump objdump;
};

/* Like raw_cache_decode, into `skimmed`. */
bool raw_cache_skim(RawCache *cache, const FoundFolder *folder, sqtt_error *err);
