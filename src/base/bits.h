#pragma once

#include <stdint.h>
#include <string.h>

/* From `low` to `high`, both included. */
static inline uint32_t bits(uint64_t word, int low, int high) {
    return (uint32_t)(word >> low & (UINT64_MAX >> (63 - high + low)));
}

static inline uint64_t word_at(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return word;
}
