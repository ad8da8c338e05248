/* Groups the .att files that were found by their dispatch, and gives each group its folder or a domain of its own. */
#pragma once

#include "source/discovery.h"

/* Once, after the last input. A group that cannot be used is counted in `tally`, if there is anything else or
 * `keep_going`. */
bool discover_raw_traces(Discovery *found, bool keep_going, Tally *tally, sqtt_error *err);
