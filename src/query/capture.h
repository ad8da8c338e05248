/* A Capture is the trace folders and other files found under some inputs, with the options that they are read with. */
#pragma once

#include "analysis/region_spec.h"
#include "model/condition.h"
#include "source/discovery.h"
#include "source/folded/folded.h"
#include "trace/funcmap.h"

/* Zeroed for all the domains. */
typedef struct {
    int64_t number, count;
} Shard;

typedef struct {
    Shard shard;
    Conditions places;           /* on the columns se, cu, simd and slot */
    const Text *kernel, *domain; /* parts of names; or NULL */
    Regions regions;             /* stand in for the markers, if there are any */
    const char *const *code_objects;
    size_t code_object_count;
    bool no_demangle, raw_clock, keep_going, keep_offsets;
    FoldedForm folded_form;
    int64_t max_unpacked_mb; /* 0 for the default */
    int jobs;                /* 0 for every core */
} CaptureOptions;

typedef struct Trace Trace;
typedef struct HostRun HostRun;

/* Work whose diagnostics must be counted only the first time that it is done. */
typedef enum {
    PASS_LOAD,
    PASS_RECORDS,
    PASS_ORDER,
    PASS_MARKERS,
    PASS_WAVE_FILE,
    PASS_SOURCES,
    PASS_COUNTERS,
    PASS_OTHER_SIMD,
    PASS_STATS,
    PASS_COUNT
} Pass;

/* One trace folder. It has its own clock. */
typedef struct {
    const Text *name, *path;
    const char *real_path;
    int group;    /* of code objects; or NO_OBJECTS */
    IntMap done;  /* by Pass and engine or file */
    Trace *trace; /* cached; or NULL */
} Domain;

typedef VEC(Domain) Domains;

/* The funcmaps of a group of code objects: one for each file, empty if it has none. */
typedef struct {
    const FoundObject *files;
    Funcmap *maps;
    size_t count;
    bool loaded;
} CodeObjects;

typedef struct {
    size_t references;
    Context *context;
    CaptureOptions options;
    Discovery found;
    Domains domains, other_domains; /* of this shard, and of the others */
    CodeObjects *groups;
    Tally tally;
    Window window;
    VEC(HostRun) runs; /* listed on demand */
    size_t cached_bytes, cached_run_bytes;
    bool is_visiting;  /* the two lists of domains are swapped */
    bool lacks_inputs; /* --keep-going passed over one */
    bool closed, has_listed_runs, has_reported_folded, has_reported_samples;
} Capture;

/* Takes `options->places`, even on failure. Reads no trace file yet. */
Capture *capture_open(Context *context, const char *const *inputs, size_t count, CaptureOptions *options,
                      sqtt_error *err);
Capture *capture_retain(Capture *capture);
void capture_release(Capture *capture);
/* Frees what it can; whatever still refers to the capture fails from now on. */
void capture_close(Capture *capture);
void capture_drop_cached_traces(Capture *capture);
/* Fails if the capture is closed or an interrupt is pending. */
bool capture_proceed(Capture *capture, sqtt_error *err);

bool capture_has_file(const Capture *capture, FileKind kind);
/* Fails, saying what they hold instead, if the inputs have neither a trace folder nor a code object. */
bool capture_insist_on_traces(const Capture *capture, sqtt_error *err);

/* A new reference to the domain's loaded form. */
Trace *capture_load(Capture *capture, Domain *domain, sqtt_error *err);
/* Never NULL on success: NO_OBJECTS gives an empty group. */
const CodeObjects *capture_code_objects(Capture *capture, int group, sqtt_error *err);

/* Adds `tally` to the capture's diagnostics if that work is done for the first time, and empties it. */
void capture_report(Capture *capture, Domain *domain, Pass pass, size_t part, Tally *tally);
/* Under --keep-going, turns the failure to read a file into a diagnostic and gives true. */
bool capture_tolerates(const Capture *capture, Tally *tally, const sqtt_error *err);

static inline void capture_progress(const Capture *capture, const Domain *domain, int64_t bytes) {
    context_progress(capture->context, domain->name->bytes, bytes);
}

static inline bool text_contains(const Text *text, const Text *part) {
    return text && memmem(text->bytes, text->length, part->bytes, part->length);
}
