/* A Trace is a domain in memory: its small files, its kernels and its wave instances. The large files are not
 * part of it. Whoever holds a Trace must also hold its Capture. */
#pragma once

#include "query/capture.h"
#include "source/folder/code_file.h"
#include "source/folder/manifest.h"
#include "source/folder/occupancy_file.h"
#include "source/folder/realtime_file.h"
#include "trace/wave_cache.h"

enum { UNKNOWN_CU = -1, MARKER_ID_SHIFT = 2 };

/* The first four are the low bits of a marker word. */
typedef enum { ACTION_POINT, ACTION_EXIT, ACTION_ENTER, ACTION_SWITCH, ACTION_WAVE_END } Action;

/* What one word means, worked out in advance. */
typedef struct {
    const FuncmapEntry *entry;
    Action action;
    bool is_plain; /* it needs no payload, no clock correction and no diagnostic */
} Meaning;

typedef struct {
    const Text *symbol, *name; /* NULL if unknown */
    int64_t code_object;       /* or MISSING */
    Funcmap funcmap;           /* what its waves' marker ids mean; may be empty */
    const Meaning *meanings;   /* of the words below meaning_count */
    uint32_t meaning_count;
    Resources dispatched; /* by the first dispatch event */
    bool borrows_funcmap;
    bool is_ambiguous; /* several code objects have it */
    bool is_selected;
} Kernel;

typedef struct {
    const Text *domain, *kernel_name;
    const Text *label; /* "SE0/CU1/SIMD2/W3#0"; made on demand */
    const Kernel *kernel;
    const ListedFile *file; /* its wave file, which may be absent; or NULL */
    int64_t start, stop;    /* each may be MISSING */
    int64_t records;        /* known once its engine is surveyed */
    int32_t se, cu, simd, slot, instance;
    uint32_t number;  /* from 0, unique in this Trace */
    bool is_launched; /* occupancy.json has it */
    bool is_selected; /* it passes the capture's filters */
} Wave;

/* The waves that ran in one place, in order. */
typedef struct {
    Place place;
    uint32_t count;
    Wave *waves;
} Slot;

/* What the packed clock of one SIMD says about how late its words reached the trace. */
typedef struct {
    int64_t least_lag;
    uint32_t origin;
    bool is_used; /* some clock field is not 0 */
} ClockGroup;

typedef struct {
    int se;
    VEC(Slot) slots;
    IntMap slot_by_place;
    VEC(const ListedFile *) record_files; /* the present ones */
    bool lacks_records;                   /* a listed file is absent or unreadable */

    bool is_surveyed, is_disordered;
    int64_t records, first_record_time, last_record_time;

    bool has_measured_clocks;
    VEC(ClockGroup) clocks;
    IntMap clock_by_key;
} Engine;

typedef struct Flow Flow;

struct Trace {
    size_t references;
    Capture *capture;
    Domain *domain;
    Manifest manifest;
    Code code;
    Realtime realtime;
    bool has_occupancy, has_packed_occupancy;
    const CodeObjects *objects;
    const Text *architecture; /* "gfx942"; or only the generation, "gfx9"; or NULL */
    WaveCache wave_cache;
    Flow *flow; /* made on demand */

    VEC(Kernel *) kernels;
    IntMap kernel_names, funcmap_owners; /* a set of text ids; and the first kernel to use each Funcmap */
    Kernel *unknown_kernel;
    bool has_records, has_packed_clock;
    IntMap unknown_markers, region_entries; /* funcmap entries that we made up */

    VEC(Engine) engines; /* by rising se */
    VEC(Wave) waves;     /* all but those known only from their records */
    uint32_t wave_count; /* with those */
    Arena arena;
};

Trace *trace_load(Capture *capture, Domain *domain, sqtt_error *err);
Trace *trace_retain(Trace *trace);
void trace_release(Trace *trace);
size_t trace_size(const Trace *trace);

/* Only while loading, since it moves the engines. NULL if memory ran out. */
Engine *trace_add_engine(Trace *trace, int se);
Engine *trace_find_engine(const Trace *trace, int se);

static inline Context *trace_context(const Trace *trace) {
    return trace->capture->context;
}

static inline bool share_a_simd(const Wave *a, const Wave *b) {
    return a->se == b->se && a->cu == b->cu && a->simd == b->simd;
}

static inline bool wave_is_traced(const Wave *wave) {
    return wave->file && wave->file->size != MISSING;
}

/* Layout V2 records no stall. */
static inline bool trace_is_v2(const Trace *trace) {
    return trace->manifest.is_v2 || trace->code.is_v2;
}
