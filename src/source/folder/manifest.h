/* filenames.json: which files a trace folder has. */
#pragma once

#include "base/reading.h"
#include "trace/place.h"

typedef struct {
    const char *name;
    int se, simd, slot; /* simd and slot only for wave files */
    int64_t begin, end; /* MISSING if not listed */
    int64_t size;       /* MISSING if the file is absent */
} ListedFile;

typedef VEC(ListedFile) ListedFiles;

typedef struct {
    ListedFiles waves;
    ListedFiles shaderdata; /* by engine, then in listed order */
    ListedFiles other_simd;
    VEC(const Text *) counter_names;
    const Text *version; /* NULL in layout V2 */
    int64_t gfxip;
    const Text *prediction; /* the edit that a replay made it with; or NULL */
    bool thread_trace, pc_sampling, is_stochastic;
    bool is_v2;
    bool is_lost; /* so that the lists are of the files that are there */
    Arena names;
} Manifest;

/* Reads the folder's manifest or, if it has none, lists the files that it has. */
bool manifest_read(Manifest *manifest, const char *folder, int threads, const Reading *reading);
/* Empties it. Also the way to set up a zeroed one. */
void manifest_clear(Manifest *manifest);

/* Whether the name is se<SE>_sm<SIMD>_sl<slot>_wv<n>.json. Sets the place. */
bool is_wave_file_name(const char *name, ListedFile *file);
/* Whether the name is shaderdata_<SE>_<n>.json. */
bool is_shaderdata_name(const char *name, int64_t *se);
