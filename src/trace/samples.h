/* The kinds of PC samples, and why a sampled wave did not issue. */
#pragma once

typedef enum { SAMPLES_UNCHOSEN, SAMPLES_HOST_TRAP, SAMPLES_STOCHASTIC, SAMPLE_KIND_COUNT } SampleKind;
enum { STALL_REASON_COUNT = 10 };

/* In the order of the constants, ended by NULL. */
extern const char *const SAMPLE_KIND_NAMES[];
/* In the order in which the profiler numbers them. */
extern const char *const STALL_REASON_NAMES[STALL_REASON_COUNT];
