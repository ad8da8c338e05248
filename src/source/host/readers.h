/* The readers of host-side traces. Each adds to the HostTrace of the process that a row is of. */
#pragma once

#include "base/hash.h"
#include "source/side_file.h"
#include "trace/host_trace.h"

/* A merged database, or the CSV that `rocpd convert` makes of it, has several. They need not share a clock. */
typedef struct {
    const Text *guid;
    int64_t pid; /* or MISSING */
} HostProcess;

typedef VEC(HostProcess) HostProcesses;

typedef struct {
    HostTrace *first;
    IntMap by_guid; /* by its hash; empty if there is one process */
} HostTraces;

static inline uint64_t key_of_guid(Chars guid) {
    return hash_bytes(guid.start, chars_length(guid));
}

/* NULL for a process that was not listed. */
static inline HostTrace *trace_of_process(const HostTraces *traces, Chars guid) {
    return traces->by_guid.count && chars_length(guid) ? intmap_get_pointer(&traces->by_guid, key_of_guid(guid))
                                                       : traces->first;
}

bool atp_read(HostTrace *trace, const SideFile *file, const Reading *reading);

/* A kernel, memory-copy or API trace, or the list of agents. */
bool trace_csv_list_processes(const SideFile *file, HostProcesses *processes, const Reading *reading);
bool trace_csv_read(const HostTraces *traces, const SideFile *file, const Reading *reading);

/* rocpd, the SQLite database of rocprofv3. It is opened read-only, and its schema is not trusted. */
/* Fails, saying what it is, if it is an intact database of another program. */
bool rocpd_recognise(const SideFile *file, const Reading *reading);
bool rocpd_list_processes(const SideFile *file, HostProcesses *processes, const Reading *reading);
bool rocpd_read(const HostTraces *traces, const SideFile *file, const Reading *reading);
