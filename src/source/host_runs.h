/* The host-side traces of a capture, grouped into runs. Like a domain, a run has its own clock. */
#pragma once

#include "query/capture.h"
#include "trace/host_trace.h"

/* A run in memory. Its commands are sorted by device and start, with those that lack times last on their device. */
typedef struct {
    size_t references;
    const Text *name;
    HostTrace trace;
    int64_t origin; /* the earliest call or command; or MISSING */
} LoadedRun;

struct HostRun {
    const Text *name;
    const Text *folder; /* with no links in it */
    const Text *prefix; /* what rocprofv3 put before its files' names; or NULL */
    const Text *guid;   /* its part of a merged database; or NULL */
    int64_t pid;
    VEC(const SideFile *) files;
    bool has_reported; /* it has been read, and its diagnostics counted */
    bool is_partial;   /* some commands or their times could not be read */
    LoadedRun *loaded; /* cached; or NULL */
};

/* Fills capture->runs, the first time. */
bool capture_list_runs(Capture *capture, sqtt_error *err);
void capture_drop_loaded_runs(Capture *capture);
void capture_free_runs(Capture *capture);

/* A new reference. */
LoadedRun *run_load(Capture *capture, HostRun *run, sqtt_error *err);
void run_release(LoadedRun *run);

static inline const HostCall *call_of(const LoadedRun *run, const Command *command) {
    return command->call == NO_CALL ? NULL : &run->trace.calls.items[command->call];
}
