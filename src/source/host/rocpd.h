/* rocpd, the SQLite database of rocprofv3. It is opened read-only, and its schema is not trusted. */
#pragma once

#include "source/host/readers.h"

typedef struct {
    const Text *guid;
    int64_t pid;
} RocpdProcess;

typedef VEC(RocpdProcess) RocpdProcesses;

/* A merged database has several, which need not share a clock. */
bool rocpd_list_processes(const SideFile *file, RocpdProcesses *processes, const Reading *reading);
/* Adds the kernels, copies and calls of one process, or of all if `guid` is NULL. */
bool rocpd_read(HostTrace *trace, const SideFile *file, const Text *guid, const Reading *reading);
