/* A Domain is one trace, with its own clock. This is the part of it that stays while its Trace comes and goes. */
#pragma once

#include "base/reading.h"
#include "trace/result.h"
#include "trace/store.h"

typedef struct Selection Selection;

/* What the domains of a capture and of its views share. */
typedef struct {
    Context *context;
    Window *window;
    int jobs;
    bool keep_going, no_demangle;
    bool one_pass;            /* no wave is stored for a later question */
    const Text *architecture; /* as the user gives it; or NULL */
    IntMap matrix_cycles;     /* likewise, by the text id of an opcode */
    const Text *const *library_paths;
    size_t library_path_count;
    const Selection *examined; /* the waves whose markers' faults are counted */
    Spool store;
    size_t cached_bytes;     /* of loaded traces and their results */
    VEC(Facts) opcode_facts; /* each opcode is looked at once, however many domains have it */
    IntMap opcode_numbers;   /* positions in those, from 1, by generation and text id */
    Results code_results;    /* of the analyses that depend on the code alone */
} Decoding;

void decoding_forget_opcodes(Decoding *decoding);

/* Work whose diagnostics must be counted only the first time that it is done. */
typedef enum {
    PASS_LOAD,
    PASS_RECORDS,
    PASS_ORDER,
    PASS_MARKERS,
    PASS_WAVE,
    PASS_TEXT,
    PASS_SOURCES,
    PASS_COUNTERS,
    PASS_OTHER_SIMD,
    PASS_STATS,
    PASS_DISPATCHES,
    PASS_COUNT
} Pass;

enum { DOMAIN_KEY_BITS = 33 };

typedef struct {
    const Text *name;
    const Text *path; /* for messages */
    Decoding *decoding;
    int64_t first_key; /* numbers that must be unique in a capture count from here, for up to DOMAIN_KEY_BITS */
    Tally tally;
    IntMap reported;     /* by Pass and engine or wave */
    StoredWave *stored;  /* by wave id; NULL until one is kept */
    uint64_t stored_for; /* a digest of the index and the code that they were decoded with */
} Domain;

/* Adds `tally` to the domain's diagnostics if that work is done for the first time, and empties it. */
void domain_report(Domain *domain, Pass pass, size_t part, Tally *tally);
void domain_forget_waves(Domain *domain);
void domain_free(Domain *domain);

static inline Reading reading_with(const Decoding *decoding, Tally *tally, sqtt_error *err) {
    return (Reading){decoding->context, decoding->window, tally, err, NULL, decoding->keep_going};
}

static inline void domain_progress(const Domain *domain, int64_t bytes) {
    context_progress(domain->decoding->context, domain->name->bytes, bytes);
}
