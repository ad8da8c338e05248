/* What the questions about host-side traces share. */
#pragma once

#include "query/capture_scan.h"
#include "source/host_runs.h"

/* In the order of CommandKind. */
extern const char *const COMMAND_KIND_NAMES[COMMAND_KIND_COUNT];

/* The commands of a run by queue and start, as indices. The caller frees them; NULL if memory ran out. */
uint32_t *commands_by_queue(const HostTrace *trace);
