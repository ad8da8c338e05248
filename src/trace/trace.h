/* A Trace is a domain in memory: its code, its kernels and its wave instances. Instructions and records are not part of
 * it, but come from its source. Whoever holds a Trace must also keep its Domain alive. */
#pragma once

#include "trace/domain.h"
#include "trace/result.h"
#include "trace/source.h"

enum { UNKNOWN_CU = -1, MARKER_ID_SHIFT = 2 };

/* The first four are the low bits of a marker word. */
typedef enum __attribute__((packed)) { ACTION_POINT, ACTION_EXIT, ACTION_ENTER, ACTION_SWITCH, ACTION_WAVE_END } Action;

/* What one word means, worked out in advance. */
typedef struct {
    const FuncmapEntry *entry;
    Action action;
    bool is_plain; /* it needs no payload, no clock correction and no diagnostic */
} Meaning;

/* Each may be MISSING. */
typedef struct {
    int64_t code_object, address;
} CodeAddress;

typedef struct {
    const Text *symbol, *name; /* NULL if unknown */
    int64_t code_object;       /* or MISSING */
    Funcmap funcmap;           /* what its waves' marker ids mean; may be empty */
    const Meaning *meanings;   /* of the words below meaning_count */
    uint32_t meaning_count;
    Resources dispatched; /* by the first dispatch event */
    bool borrows_funcmap;
    bool is_ambiguous; /* several code objects have it */
    CodeAddress entry; /* where its waves begin */

    /* Known once the trace has its dispatches. */
    const CodeFunction *function; /* or NULL */
    const Text *build;            /* a label for its instructions; NULL if they are not known */
    size_t object;                /* which of the capture's code objects holds it, from 1; or 0 */
} Kernel;

/* One launch of a kernel. */
typedef struct {
    const Kernel *kernel;
    bool is_recorded; /* otherwise it is all the waves of its build that no record claims */
} Dispatch;

typedef struct {
    const Text *domain, *kernel_name;
    const Text *label; /* "SE0/CU1/SIMD2/W3#0"; made on demand */
    Kernel *kernel;
    int64_t start, stop; /* each may be MISSING */
    int64_t records;     /* known once its engine is surveyed */
    int64_t key;         /* unique in its capture, and the same whatever is asked */
    int32_t se, cu, simd, slot, instance;
    uint32_t number;              /* from 0, unique in this Trace */
    WaveId id;                    /* NO_WAVE_ID unless its instructions were traced */
    int32_t workgroup;            /* its number on the compute unit, as recorded; or NO_WORKGROUP */
    uint32_t dispatch;            /* its position in Trace.dispatches, from 1; 0 until it is known */
    bool is_launched, is_retired; /* the trace has its start; its end */
    bool is_traced;               /* it has an id, and its instructions are not absent */
} Wave;

typedef VEC(Wave *) WaveList;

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
    bool has_records;
    bool lacks_records;  /* some are absent or unreadable */
    bool lost_data;      /* so that launches may be missing */
    VEC(int64_t) losses; /* the cycles of those that have one, rising */

    bool is_surveyed, is_disordered;
    int64_t records, first_record_time, last_record_time;

    bool has_measured_clocks;
    VEC(ClockGroup) clocks;
    IntMap clock_by_key;
} Engine;

typedef struct {
    size_t references;
    Domain *domain;
    TraceSource *source;
    TraceIndex index;
    Code code;
    bool has_launches, has_coarse_launches, has_whole_text;
    const Text *architecture;     /* "gfx942"; or only the generation, "gfx9"; or NULL */
    Targets targets;              /* what that and the opcodes of the code allow */
    const Generation *generation; /* that of CDNA, if nothing says */
    Results results;
    uint64_t digest; /* see Domain.stored_for */

    VEC(Kernel *) kernels;
    IntMap kernel_names, funcmap_owners; /* a set of text ids; and the first kernel to use each Funcmap */
    Kernel *unknown_kernel;
    bool has_records, has_packed_clock;
    IntMap unknown_markers, region_entries; /* funcmap entries that we made up */

    /* Whole once `has_dispatches`. */
    VEC(Dispatch) dispatches;     /* in the order of their launch */
    TracedEngines traced_engines; /* by rising se */
    int64_t undetailed_waves;     /* see Occupancy */
    bool has_dispatches;

    VEC(Engine) engines; /* by rising se */
    VEC(Wave) waves;     /* all but those known only from their records */
    uint32_t wave_count; /* with those */
    Arena arena;
} Trace;
Trace *trace_retain(Trace *trace);
void trace_release(Trace *trace);
size_t trace_size(const Trace *trace);

/* Only while loading, since it moves the engines. NULL if memory ran out. */
Engine *trace_add_engine(Trace *trace, int se);
Engine *trace_find_engine(const Trace *trace, int se);
/* The first cycle from `time` on at which it had lost data; or INT64_MAX. */
int64_t engine_next_loss(const Engine *engine, int64_t time);

/* NULL if memory ran out. */
const Text *wave_label(Trace *trace, Wave *wave);

static inline Context *trace_context(const Trace *trace) {
    return trace->domain->decoding->context;
}

static inline Reading trace_reading(const Trace *trace, Tally *tally, sqtt_error *err) {
    return reading_with(trace->domain->decoding, tally, err);
}

static inline Description trace_describe(const Trace *trace, TracePart part, size_t number) {
    return trace->source->functions->describe(trace->source, part, number);
}

static inline bool share_a_cu(const Wave *a, const Wave *b) {
    return a->se == b->se && a->cu == b->cu;
}

static inline bool share_a_simd(const Wave *a, const Wave *b) {
    return share_a_cu(a, b) && a->simd == b->simd;
}

/* For a wave that has an id, even though its instructions are gone. */
static inline bool wave_is_absent(const Wave *wave) {
    return wave->id != NO_WAVE_ID && !wave->is_traced;
}
