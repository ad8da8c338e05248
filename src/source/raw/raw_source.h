/* What the parts of the raw source share. */
#pragma once

#include "source/code_objects.h"
#include "source/raw/cache.h"
#include "source/raw/listing.h"
#include "source/raw/matching.h"

/* A file that could be decoded. */
typedef struct {
    const RawFile *file;
    const RawEngine *decoded;
    Location *locations; /* see Matcher */

    /* The marks that the first `surveyed` waves leave on the barrier waits, and which wave left each. */
    uint8_t *marks;
    size_t *marked_by;
    size_t surveyed, marked;
} UsedEngine;

typedef struct {
    ObjectCode *code;
    int64_t id;
} OwnObject;

typedef struct {
    uint32_t engine, wave;
} WavePlace;

typedef struct {
    TraceSource base;
    const FoundFolder *folder;
    RawCache *cache;
    int generation;
    VEC(UsedEngine) engines; /* by rising se */
    VEC(WavePlace) waves;    /* by id */
    bool only_launches;      /* are wanted of it */
    bool lacks_engines;
    bool has_tied_objects; /* several fit an entry point, and the user was told */

    VEC(OwnObject) process_objects;
    VEC(FoundObject) used_files; /* of those, the ones that waves ran in */
    ObjectFiles used_objects;
    CodeListing listing; /* empty if the code is a code.json's */
    Path code_origin;
    Program program;
    pthread_mutex_t survey_lock;
} RawSource;

static inline Matcher matcher_of(const UsedEngine *engine, const Program *program) {
    return (Matcher){program, engine->decoded, engine->locations};
}

/* NULL if there is none. */
static inline ObjectCode *object_with_id(const RawSource *self, int64_t id) {
    for (size_t i = 0; i < self->process_objects.count; i++)
        if (self->process_objects.items[i].id == id)
            return self->process_objects.items[i].code;
    return NULL;
}
