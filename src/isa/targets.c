#include "isa/targets.h"

const char *const ARCHITECTURE_NAMES[ARCHITECTURE_COUNT] = {"cdna1", "cdna2", "cdna3",   "cdna4", "rdna1",
                                                            "rdna2", "rdna3", "rdna3.5", "rdna4", "gfx1250"};

#define SINCE_GFX10 \
    .wave_size = 32, .has_wgps = true, .traces_one_simd = true, .durations_overlap = true, .matrix_queues = true, \
    .has_store_counter = true, .flat_keeps_order = true

enum { GFX9, GFX10, GFX11, GFX12 };

static const Generation GENERATIONS[] = {
    {"gfx9", 9, .wave_size = 64},
    {"gfx10", 10, SINCE_GFX10},
    {"gfx11", 11, SINCE_GFX10},
    {"gfx12", 12, SINCE_GFX10, .has_split_counters = true},
};

#define CDNA_SIZES(kb, step) \
    .vgprs = 512, .vgpr_step = 8, .waves_per_simd = 8, .lds_kb = (kb), .lds_step = (step), .sgprs = 800
#define RDNA_SIZES(count) \
    .vgprs = (count), .vgpr_step = (count) / 64, .waves_per_simd = 16, .lds_kb = 128, .lds_step = 512, \
    .has_cu_mode = true, .has_two_wave_sizes = true
#define LIKE_GFX942 &GENERATIONS[GFX9], CDNA3, CDNA_SIZES(64, 512), .lds_banks = 32
#define LIKE_GFX1010 "gfx10-1-generic", &GENERATIONS[GFX10], RDNA1, .has_two_wave_sizes = true, .spills_to_buffer = true
#define LIKE_GFX1030 "gfx10-3-generic", &GENERATIONS[GFX10], RDNA2, .has_two_wave_sizes = true, .spills_to_buffer = true
#define OF_GFX11 "gfx11-generic", &GENERATIONS[GFX11]

/* The sizes are those of LLVM 22. */
const Target TARGETS[] = {
    {"gfx908", NULL, &GENERATIONS[GFX9], CDNA1, .has_own_agprs = true, .spills_to_buffer = true},
    {"gfx90a", NULL, &GENERATIONS[GFX9], CDNA2, CDNA_SIZES(64, 512), .spills_to_buffer = true},
    {"gfx940", NULL, LIKE_GFX942},
    {"gfx941", NULL, LIKE_GFX942},
    {"gfx942", "gfx9-4-generic", LIKE_GFX942},
    {"gfx950", "gfx9-4-generic", &GENERATIONS[GFX9], CDNA4, CDNA_SIZES(160, 1280), .lds_banks = 64},
    {"gfx1010", LIKE_GFX1010},
    {"gfx1011", LIKE_GFX1010},
    {"gfx1012", LIKE_GFX1010},
    {"gfx1013", LIKE_GFX1010},
    {"gfx1030", LIKE_GFX1030},
    {"gfx1031", LIKE_GFX1030},
    {"gfx1032", LIKE_GFX1030},
    {"gfx1033", LIKE_GFX1030},
    {"gfx1034", LIKE_GFX1030},
    {"gfx1035", LIKE_GFX1030},
    {"gfx1036", LIKE_GFX1030},
    {"gfx1100", OF_GFX11, RDNA3, RDNA_SIZES(1536)},
    {"gfx1101", OF_GFX11, RDNA3, RDNA_SIZES(1536)},
    {"gfx1102", OF_GFX11, RDNA3, RDNA_SIZES(1024)},
    {"gfx1103", OF_GFX11, RDNA3, RDNA_SIZES(1024)},
    {"gfx1150", OF_GFX11, RDNA3_5, RDNA_SIZES(1024)},
    {"gfx1151", OF_GFX11, RDNA3_5, RDNA_SIZES(1536)},
    {"gfx1152", OF_GFX11, RDNA3_5, RDNA_SIZES(1024)},
    {"gfx1153", OF_GFX11, RDNA3_5, RDNA_SIZES(1024)},
    {"gfx1200", "gfx12-generic", &GENERATIONS[GFX12], RDNA4, RDNA_SIZES(1536)},
    {"gfx1201", "gfx12-generic", &GENERATIONS[GFX12], RDNA4, RDNA_SIZES(1536)},
    {"gfx1250", NULL, &GENERATIONS[GFX12], GFX1250, .vgprs = 1024, .vgpr_step = 16, .waves_per_simd = 16, .lds_kb = 320,
     .lds_step = 2048},
    {0},
};

static bool answers_to(const Target *target, const char *name) {
    const char *const names[] = {target->name, target->generic, target->generation->name,
                                 ARCHITECTURE_NAMES[target->architecture]};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (names[i] && !strcmp(names[i], name))
            return true;
    return false;
}

Targets targets_named(const char *name) {
    Targets named = 0;
    for (const Target *target = TARGETS; target->name; target++)
        if (!name || answers_to(target, name))
            named |= UINT64_C(1) << (target - TARGETS);
    return named;
}

Targets targets_with(Architectures architectures) {
    Targets found = 0;
    for (const Target *target = TARGETS; target->name; target++)
        if (architectures >> target->architecture & 1)
            found |= UINT64_C(1) << (target - TARGETS);
    return found;
}

Targets targets_with_unknown_tokens(void) {
    return targets_with(1U << GFX1250);
}

Architectures architectures_of(Targets targets) {
    Architectures found = 0;
    FOR_TARGETS (target, targets)
        found |= 1U << target->architecture;
    return found;
}

const Generation *generation_of(Targets targets) {
    const Generation *first = targets ? TARGETS[__builtin_ctzll(targets)].generation : NULL;
    FOR_TARGETS (target, targets)
        if (first && target->generation->has_wgps != first->has_wgps)
            return NULL;
    return first;
}

const Generation *generation_numbered(int64_t number) {
    const Generation *generation = GENERATIONS;
    while (generation->number < number && generation < &GENERATIONS[COUNT_OF(GENERATIONS) - 1])
        generation++;
    return generation;
}

bool is_target_name(const char *name) {
    return read_prefix(&name, "gfx") && *name && !name[strspn(name, "0123456789abcdef")];
}
