/* PC samples from rocprofv3's CSV files and results.json, added up as they are read. */
#pragma once

#include "source/side_file.h"

typedef enum { SAMPLES_UNCHOSEN, SAMPLES_HOST_TRAP, SAMPLES_STOCHASTIC, SAMPLE_KIND_COUNT } SampleKind;

enum { STALL_REASON_COUNT = 10 };

/* In the order of the constants, ended by NULL. */
extern const char *const SAMPLE_KIND_NAMES[];
/* In the order of code.json's Stall_Reasons. */
extern const char *const STALL_REASON_NAMES[STALL_REASON_COUNT];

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

bool pc_samples_read(PcSamples *samples, const SideFile *file, const Reading *reading);
void pc_samples_free(PcSamples *samples);
