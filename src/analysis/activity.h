/* When each SIMD was busy with each class of instruction. */
#pragma once

#include "analysis/analysis.h"

/* The classes from CLASS_WAIT on do no work. This one stands for the union of those that do. */
enum { ANY_CLASS = CLASS_WAIT };
/* The number of the SIMD beside the traced one. */
enum { OTHER_SIMD = -1 };

/* The busy cycles of one class on one SIMD, from `start` to `stop`. */
typedef struct {
    int64_t start, stop, busy;
    int32_t se, cu, simd, class_id;
} ActivityBin;

typedef struct {
    Result base;
    VEC(ActivityBin) bins;
} Activity;

/* Each SIMD's span is cut into that many bins. */
const Activity *activity_of(Trace *trace, const WaveList *waves, int64_t bins, sqtt_error *err);
/* The same for the other SIMDs, of which only memory instructions are known. */
const Activity *other_simd_activity_of(Trace *trace, int64_t bins, sqtt_error *err);
