/* What a source knows of a trace before any wave or record is decoded. */
#pragma once

#include "trace/code.h"
#include "trace/place.h"
#include "trace/resources.h"

enum { NO_WORKGROUP = -1 };

/* A hardware queue is 4 times the micro-engine, plus the pipe. */
enum { QUEUE_COUNT = 8, NO_QUEUE = QUEUE_COUNT };

/* A wave starts or ends. */
typedef struct {
    int64_t time;
    Place place;
    uint32_t kernel_id;
    uint16_t se;
    int8_t workgroup; /* or NO_WORKGROUP */
    bool is_start;
    uint32_t queue; /* that launched it; or NO_QUEUE */
} OccupancyRow;

typedef struct {
    uint32_t id;
    const Text *symbol;        /* NULL if only an address is known, or nothing */
    const Text *address_label; /* the spelling of a known address, such as "5 / 0x2100" */
    int64_t code_object, address;
} KernelEntry;

/* One engine's record of a dispatch. */
typedef struct {
    int64_t time; /* or MISSING */
    uint32_t kernel_id, queue;
    int se;
    Resources resources;
} DispatchEvent;

/* An engine that was traced, whether or not a wave ran on it. */
typedef struct {
    int se;
    bool is_cut;    /* its trace is empty or unreadable, or ends early */
    bool lost_data; /* in the middle of its trace */
} TracedEngine;

typedef VEC(TracedEngine) TracedEngines;

/* An engine lost some data. */
typedef struct {
    int se;
    int64_t time; /* by which it had; or MISSING */
} Loss;

/* The launches. A zeroed one is empty. */
typedef struct {
    VEC(OccupancyRow) rows; /* in any order */
    VEC(KernelEntry) kernels;
    VEC(DispatchEvent) dispatches;
    VEC(Loss) losses;
    TracedEngines engines;    /* one may come several times, or only in `rows` */
    int64_t undetailed_waves; /* ran where instructions are traced, and left none */
    bool present;
    bool is_coarse; /* times are rounded down to a multiple of 8 */
} Occupancy;

static inline void occupancy_clear(Occupancy *occupancy) {
    vec_free(&occupancy->rows);
    vec_free(&occupancy->kernels);
    vec_free(&occupancy->dispatches);
    vec_free(&occupancy->losses);
    vec_free(&occupancy->engines);
    *occupancy = (Occupancy){0};
}

/* An instant at which an engine's cycle count and the reference clock were both read. */
typedef struct {
    int64_t se, cycle, ticks;
} ClockPair;

typedef struct {
    VEC(ClockPair) pairs; /* by engine, then by strictly rising cycle */
    int64_t frequency;    /* of the reference clock, in Hz */
} Realtime;

static inline void realtime_clear(Realtime *realtime) {
    vec_free(&realtime->pairs);
    realtime->frequency = 0;
}

/* For a source, once it has added the pairs in any order. `origin` is for a diagnostic. */
void realtime_finish(Realtime *realtime, const char *origin, Tally *tally);

/* Names a wave whose instructions were traced: its position in TraceIndex.waves. */
typedef uint32_t WaveId;
#define NO_WAVE_ID UINT32_MAX

typedef struct {
    int se, simd, slot;
    int64_t begin, end; /* each may be MISSING */
    int64_t bytes;      /* roughly what its instructions will take */
    bool is_absent;     /* its instructions were lost since */
    int64_t cu;         /* or MISSING */
} ListedWave;

/* Says that an engine has some part of the records, or that such a part is absent. An engine can have several. */
typedef struct {
    int se;
    bool is_absent;
} ListedRecords;

/* The funcmaps of the code objects that go with a trace: one for each object, empty if it has none. */
typedef struct {
    Funcmap *maps;
    size_t count;
    const Text *architecture; /* "gfx942"; or NULL */
    bool are_named;           /* by the user, so that their ids need not be the trace's */
} CodeObjects;

/* What was collected. Analyses ask this, and never which kind of source they have. */
typedef struct {
    bool thread_trace;
    bool stalls; /* an instruction's stall is told apart from its duration */
    bool pc_samples, stochastic_samples;
    bool only_totals; /* of each instruction: there are no waves */
} Capabilities;

typedef struct {
    Capabilities has;
    const Text *layout;                /* only to show; or NULL */
    const Text *prediction;            /* the edit with which a replay made this trace; NULL if a GPU did */
    int64_t generation;                /* of the GPU: 9 for gfx942; or MISSING */
    bool lost_generation;              /* so that it is to be told from the code */
    Targets ruled_out;                 /* though they are of that generation */
    const char *const *category_names; /* CATEGORY_COUNT of them */
    const CodeObjects *objects;        /* borrowed */
    Realtime realtime;
    VEC(ListedWave) waves;
    VEC(ListedRecords) records;
    VEC(int) other_simd_engines; /* rising */
    VEC(const Text *) counter_names;
    bool is_incomplete; /* waves or instructions are missing, and nothing says which */
} TraceIndex;

static inline void trace_index_free(TraceIndex *index) {
    realtime_clear(&index->realtime);
    vec_free(&index->waves);
    vec_free(&index->records);
    vec_free(&index->other_simd_engines);
    vec_free(&index->counter_names);
}
