/* What a kernel needs of a compute unit. */
#pragma once

#include "base/number.h"

/* Each may be MISSING. */
typedef struct {
    int64_t vgprs, agprs, sgprs, lds_bytes, workgroup_size, wave_size;
    int64_t scratch_bytes; /* for each lane */
} Resources;

#define UNKNOWN_RESOURCES ((Resources){MISSING, MISSING, MISSING, MISSING, MISSING, MISSING, MISSING})

/* MISSING unless all three are known, and small enough to be the sides of a workgroup. */
static inline int64_t workgroup_size_of(int64_t x, int64_t y, int64_t z) {
    enum { LONGEST_SIDE = 1 << 16 };
    return min_i64(x, min_i64(y, z)) > 0 && max_i64(x, max_i64(y, z)) <= LONGEST_SIDE ? x * y * z : MISSING;
}
