/* The host-side traces of a capture, grouped into runs. Like a domain, a run has its own clock. */
#pragma once

#include "source/discovery.h"
#include "source/host/readers.h"
#include "trace/domain.h"

/* A run in memory. Its commands are sorted by device and start, with those that lack times last on their device. */
typedef struct {
    size_t references;
    const Text *name;
    const Text *kernel_filter; /* that its commands passed */
    HostTrace trace;
    int64_t origin; /* the earliest call or command; or MISSING */
} LoadedRun;

typedef struct {
    const Text *name;
    const Text *folder;  /* with no links in it */
    const Text *prefix;  /* what rocprofv3 put before its files' names; or NULL */
    HostProcess process; /* its guid is NULL if the files have none */
    size_t part, parts;  /* from 0: the runs of merged files follow each other, and are read together */
    VEC(const SideFile *) files;
    bool has_reported; /* it has been read, and its diagnostics counted */
    bool is_partial;   /* some commands or their times could not be read */
    bool lacks_rows;   /* a file or some lines could not be */
    LoadedRun *loaded; /* cached; or NULL */
} HostRun;

/* It is ready once its first three members are set. */
typedef struct {
    const Discovery *found;
    const Decoding *decoding;
    Tally *tally;
    HostRun *items;
    size_t count, capacity;
    size_t cached_bytes;
    bool is_listed;
} HostRuns;

/* Fills `items`, the first time. */
bool host_runs_list(HostRuns *runs, sqtt_error *err);
void host_runs_unload(HostRuns *runs);
void host_runs_free(HostRuns *runs);

/* A new reference. With a filter (see name_filter.h) it has only the kernels that pass, and no other commands. */
LoadedRun *run_load(HostRuns *runs, HostRun *run, const Text *kernel_filter, sqtt_error *err);
void run_release(LoadedRun *run);

static inline const HostCall *call_of(const LoadedRun *run, const Command *command) {
    return command->call == NO_CALL ? NULL : &run->trace.calls.items[command->call];
}
