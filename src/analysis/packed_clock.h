/* On gfx12 a marker word can carry some bits of the shader clock at issue. Words reach the trace late by a varying
 * amount; comparing the two clocks over all words of a SIMD shows by how much more than the least. */
#pragma once

#include "analysis/records.h"

/* Whether a word is to be read as packed; then *id is its short id. */
static inline bool is_packed_word(const Funcmap *map, uint32_t word, uint32_t *id) {
    uint32_t short_word = word & UINT32_MAX >> map->clock_bits;
    if (short_word != ACTION_EXIT && !funcmap_find(map, short_word >> MARKER_ID_SHIFT))
        return false;
    *id = short_word >> MARKER_ID_SHIFT;
    return true;
}

/* First pass, over every packed word of the engine. False if memory ran out. */
bool packed_clock_measure(Engine *engine, const Funcmap *map, const Record *record);
/* Second pass: the record's time without its excess lateness. */
int64_t packed_clock_correct(const Engine *engine, const Funcmap *map, const Record *record);
