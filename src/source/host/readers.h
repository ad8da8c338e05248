/* The readers of host-side traces in text. Each adds to a HostTrace. */
#pragma once

#include "source/side_file.h"
#include "trace/host_trace.h"

bool atp_read(HostTrace *trace, const SideFile *file, const Reading *reading);
/* A kernel, memory-copy or API trace, or the list of agents. */
bool trace_csv_read(HostTrace *trace, const SideFile *file, const Reading *reading);
