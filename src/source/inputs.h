/* What was found under some inputs, as one set of reading options sees it: the domains, and all that is kept of them
 * from one question to the next. A capture and its views share one. */
#pragma once

#include "source/code_objects.h"
#include "source/host_runs.h"
#include "source/raw/raw.h"
#include "source/source_tree.h"
#include "trace/trace.h"

typedef enum { FORM_UNDECIDED, FORM_FOLDER, FORM_RAW } Form;

/* Those of a group that are one process's. */
typedef struct {
    ObjectFiles objects;
    FoundObject files[];
} ProcessObjects;

typedef struct {
    const Discovery *found;
    Decoding decoding;
    Domain *domains;     /* one for each of found->folders */
    Trace **traces;      /* likewise: those that are cached */
    ObjectFiles *groups; /* one for each of found->groups, and an empty one */
    IntMap processes;    /* ProcessObjects, by a hash of their positions in found->objects */
    IntMap links;        /* a DispatchLink, by its Domain */
    Form *forms;         /* which of its two forms each domain is read from */
    RawCache *raw;
    SourceTree sources;
    HostRuns runs;
    Tally tally; /* of all that is no domain */
    bool has_reported_folded, has_reported_pprof, has_reported_samples;
} Inputs;

/* `decoding` needs only its settings. `found` must outlive the result. Reads nothing yet. */
Inputs *inputs_new(const Discovery *found, const Decoding *decoding, const RawSettings *raw, sqtt_error *err);
void inputs_free(Inputs *inputs);
/* Frees whatever can be read again. */
void inputs_drop_caches(Inputs *inputs);

/* Whether it has raw files that are still to be decoded, and so would gain by inputs_decode_ahead. */
bool inputs_awaits_decoding(Inputs *inputs, const Domain *domain);
/* Decodes the raw files of several domains at once, so that all cores have work. */
bool inputs_decode_ahead(Inputs *inputs, Domain *const *domains, size_t count, sqtt_error *err);
/* A new reference to the domain's loaded form. */
Trace *inputs_load(Inputs *inputs, Domain *domain, sqtt_error *err);
/* The domain will be loaded anew when it is next needed. */
void inputs_forget(Inputs *inputs, const Trace *trace);
/* Only a domain's code, which stays empty if it is damaged. The caller clears it, also after a failure. */
bool inputs_read_code(Inputs *inputs, const Domain *domain, Code *code, sqtt_error *err);

static inline const FoundFolder *folder_of(const Inputs *inputs, const Domain *domain) {
    return &inputs->found->folders.items[domain - inputs->domains];
}
