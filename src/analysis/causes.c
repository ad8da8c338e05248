#include "analysis/causes.h"

#define OF_UNIT(unit) unit "_issue", unit "_stall", unit "_wait"

const char *const CAUSE_NAMES[CAUSE_COUNT] = {
    OF_UNIT("scratch"), OF_UNIT("memory"), OF_UNIT("lds"), OF_UNIT("scalar_memory"),
    OF_UNIT("vector"),  OF_UNIT("other"),  "barrier",      "idle",
    "ending",           "matrix",          "unknown"};
