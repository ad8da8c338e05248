#include "trace/samples.h"

#include <stddef.h>

const char *const SAMPLE_KIND_NAMES[] = {"", "host-trap", "stochastic", NULL};
const char *const STALL_REASON_NAMES[STALL_REASON_COUNT] = {
    "NONE",         "NO_INSTRUCTION_AVAILABLE", "ALU_DEPENDENCY",       "WAITCNT",    "INTERNAL_INSTRUCTION",
    "BARRIER_WAIT", "ARBITER_NOT_WIN",          "ARBITER_WIN_EX_STALL", "OTHER_WAIT", "SLEEP_WAIT"};
