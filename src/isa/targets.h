/* What each GPU does. Code asks a record for a property; only the decoders of bits look at a generation's number. */
#pragma once

#include "base/chars.h"

/* The instruction sets that the catalogue covers. */
typedef enum {
    CDNA1,
    CDNA2,
    CDNA3,
    CDNA4,
    RDNA1,
    RDNA2,
    RDNA3,
    RDNA3_5,
    RDNA4,
    GFX1250,
    ARCHITECTURE_COUNT
} Architecture;

/* A bit for each. */
typedef unsigned Architectures;

extern const char *const ARCHITECTURE_NAMES[ARCHITECTURE_COUNT];

/* What all the GPUs of a generation share. */
typedef struct {
    const char *name;
    int number;              /* 9 for gfx942. It chooses the tokens of a raw trace, and the encodings */
    int wave_size;           /* unless a kernel says otherwise */
    bool has_wgps;           /* the number of a compute unit is that of a shader array and a WGP */
    bool traces_one_simd;    /* of each engine, so the other waves of a workgroup are not seen */
    bool durations_overlap;  /* they are nominal, and a row may begin before the last has ended */
    bool matrix_queues;      /* a matrix instruction issues at once, and waits for the unit */
    bool has_store_counter;  /* stores do not count with loads */
    bool has_split_counters; /* scalar memory, sampling and ray tracing each have their own */
    bool flat_keeps_order;   /* flat accesses return in the order of their issue */
} Generation;

/* A size of 0 is not known. */
typedef struct {
    const char *name;
    const char *generic; /* the name of code that runs on it and its like; or NULL */
    const Generation *generation;
    Architecture architecture;
    int vgprs, vgpr_step; /* of a SIMD, and the multiple in which a wave gets them, at the generation's wave size */
    int waves_per_simd;
    int lds_kb, lds_step; /* of a CU or a WGP, and the multiple of bytes in which a workgroup gets it */
    int lds_banks;
    int sgprs;        /* of a SIMD, where its waves share them */
    bool has_cu_mode; /* a kernel may keep each workgroup, and its LDS, to half a WGP */
    bool has_two_wave_sizes;
    bool has_own_agprs;    /* accumulators are a file of their own, and no part of `vgprs` */
    bool spills_to_buffer; /* compilers reach scratch through a buffer descriptor in s[0:3] */
} Target;

/* Ended by one with no name. */
extern const Target TARGETS[];

/* The records that a GPU may have, with a bit for each. None if it has no record. */
typedef uint64_t Targets;

/* For "gfx942", "cdna3", "gfx9" or "gfx12-generic"; with NULL, all. */
Targets targets_named(const char *name);
Targets targets_with(Architectures architectures);
/* Those whose raw traces are refused. */
Targets targets_with_unknown_tokens(void);
Architectures architectures_of(Targets targets);
/* That of the first. NULL if there is none, or if they differ in more than their wait counters. */
const Generation *generation_of(Targets targets);
/* The nearest that is known. */
const Generation *generation_numbered(int64_t number);

/* Whether it has the form of a target's name, though there may be no record of it. */
bool is_target_name(const char *name);

#define FOR_TARGETS(target, targets) \
    for (const Target *(target) = TARGETS; (target)->name; (target)++) \
        if ((targets) >> ((target)-TARGETS) & 1)
