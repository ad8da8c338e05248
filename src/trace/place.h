/* Where a wave runs. */
#pragma once

#include <stdint.h>

/* The limits are far above any GPU's, and let a place pack into PLACE_BITS. */
enum { MAX_SE = 4095, MAX_CU = 1023, MAX_SIMD = 15, MAX_SLOT = 63, PLACE_BITS = 20 };

/* On RDNA, the number of a compute unit is that of its WGP, plus this many for each shader array. */
enum { WGPS_PER_ARRAY = 128 };

typedef uint32_t Place;

static inline Place place_of(uint64_t cu, uint64_t simd, uint64_t slot) {
    return (Place)(cu << 10 | simd << 6 | slot);
}

static inline int place_cu(Place place) {
    return (int)(place >> 10);
}

static inline int place_simd(Place place) {
    return (int)(place >> 6 & MAX_SIMD);
}

static inline int place_slot(Place place) {
    return (int)(place & MAX_SLOT);
}
