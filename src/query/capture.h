/* A Capture is some inputs and the options that they are read with. Neither changes: narrowing one gives a view, which
 * is a Capture that shares what the first has read. */
#pragma once

#include "model/table.h"
#include "query/filter.h"
#include "query/search.h"
#include "source/inputs.h"

typedef VEC(Domain *) Domains;

typedef struct Capture {
    size_t references;
    Context *context;
    struct Capture *parent; /* NULL unless it is a view */
    Closable state;
    CaptureOptions options; /* its filters are only those that it adds to its parent's */
    Search *search;         /* owned by the capture that has no parent */
    const Discovery *found;
    Inputs *inputs; /* owned, unless it is the parent's */

    /* Its own filters together with those above it. */
    Conditions places;
    Filter filter;
    const Text *domain_filter;
    bool is_by_domain, is_sharded;
    bool withholds_source;          /* no view can undo it */
    Domains domains, other_domains; /* of this shard, and of the others */

    VEC(HostRun *) runs; /* listed on demand */
    bool has_listed_runs;
} Capture;

/* These two take what `options` holds, even on failure. Neither reads a trace yet. */
Capture *capture_open(Context *context, const char *const *inputs, size_t count, CaptureOptions *options,
                      sqtt_error *err);
Capture *capture_view(Capture *parent, CaptureOptions *options, sqtt_error *err);
/* A view of the domains in the other shards, which passes over their damage: that is theirs to report. */
Capture *capture_other_shards(Capture *capture, sqtt_error *err);

Capture *capture_retain(Capture *capture);
void capture_release(Capture *capture);
/* Frees what it can, and marks the capture, its views and their lazy tables as closed. */
void capture_close(Capture *capture);

bool capture_has_file(const Capture *capture, FileKind kind);
/* Fails, saying what they hold instead, if the inputs have neither a trace folder nor a code object. */
bool capture_insist_on_traces(const Capture *capture, sqtt_error *err);

/* Fills `runs`, the first time. */
bool capture_list_runs(Capture *capture, sqtt_error *err);

/* A new reference. */
static inline LoadedRun *capture_load_run(const Capture *capture, HostRun *run, sqtt_error *err) {
    return run_load(&capture->inputs->runs, run, capture->filter.kernel, err);
}

/* `where` may be NULL. */
static inline Filter capture_filter(const Capture *capture, const Conditions *where) {
    Filter filter = capture->filter;
    if (where)
        filter.where = *where;
    return filter;
}
