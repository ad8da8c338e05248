/* Reads pprof's profile.proto, as the `pprof` report writes it. */
#pragma once

#include "base/chars.h"
#include "model/profile.h"

typedef struct {
    const Text *name, *unit;
} SampleType;

typedef struct {
    const Text *name, *file; /* the file is NULL if it is not known */
    int64_t line;
} PprofFrame;

/* A zeroed one is empty. It borrows its bytes. */
typedef struct {
    Chars bytes;
    VEC(SampleType) types; /* the main one first */
    VEC(PprofFrame) frames;
    IntMap frame_by_location; /* from 1 */
} Pprof;

/* Which type each figure of a node comes from; or NO_TYPE. */
enum { NO_TYPE = -1 };
typedef struct {
    int self, calls, hits;
} PprofColumns;

/* These fail with a message that begins with `path`. The bytes are not gzipped. */
bool pprof_open(Pprof *pprof, Chars bytes, Context *context, const char *path, sqtt_error *err);
bool pprof_add_to(const Pprof *pprof, PprofColumns columns, Profile *profile, const char *path, sqtt_error *err);
void pprof_free(Pprof *pprof);

int pprof_find_type(const Pprof *pprof, const char *name);
