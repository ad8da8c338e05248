/* PC samples from rocprofv3's CSV files and results.json, added up as they are read. */
#pragma once

#include "source/side_file.h"
#include "trace/samples.h"

/* What samples must share to be added up. It has no padding, since it is compared by its bytes. Texts may be NULL and
 * integers MISSING. */
typedef struct {
    const Text *text, *source;
    const Text *reason; /* NULL if the wave issued, and in host-trap samples */
    int64_t kind, code_object, address, dispatch, se, cu, simd;
    int64_t instruction; /* in results.json: the index of its text */
} SampleSite;

#define SAMPLE_SITE(kind) \
    ((SampleSite){NULL, NULL, NULL, kind, MISSING, MISSING, MISSING, MISSING, MISSING, MISSING, MISSING})

typedef struct {
    SampleSite site;
    int64_t count;
} SampleCount;

/* A zeroed one is empty. */
typedef struct {
    VEC(SampleCount) counts;
    IntMap by_site;
} PcSamples;

bool pc_samples_read(PcSamples *samples, const SideFile *file, const Reading *outside);
void pc_samples_free(PcSamples *samples);
