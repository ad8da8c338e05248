/* What a code object says of itself: its sections, and the metadata in its notes. */
#pragma once

#include "source/discovery.h"
#include "trace/domain.h"
#include "trace/resources.h"

typedef struct {
    const Text *symbol;
    Resources resources;
    bool is_in_cu_mode; /* see Target.has_cu_mode */
} KernelNote;

typedef struct {
    const Text *name;
    int64_t offset, bytes; /* in the file; MISSING for a section that takes no room there */
} SectionFact;

/* A zeroed one is empty. */
typedef struct {
    const Text *architecture; /* or NULL */
    int64_t functions, relocations;
    VEC(KernelNote) kernels;
    VEC(SectionFact) sections;
    bool has_metadata;
} ObjectFacts;

bool object_facts_read(ObjectFacts *facts, const FoundObject *object, Context *context, sqtt_error *err);
/* Under --keep-going a damaged file gives STEP_END, and no facts. It was counted when its funcmap was sought. */
Step object_facts_try(ObjectFacts *facts, const FoundObject *file, const Decoding *decoding, sqtt_error *err);
void object_facts_free(ObjectFacts *facts);
