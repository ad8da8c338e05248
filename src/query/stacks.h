/* The kinds of Profile that query_stacks chooses between. */
#pragma once

#include "analysis/sweep.h"
#include "query/capture_scan.h"
#include "query/frames.h"

#define HOW_TO_GET_MARKERS \
    "compile with -DAMD_SQTT_MARKER_ENABLE=1 -fpass-plugin=PATH/libsqtt-marker.so and SQTT_INSTRUMENT_FUNCTIONS=10 " \
    "in the " \
    "environment, then run rocprofv3 --att"

/* Weighed by the time between markers. */
Profile *marker_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);
/* Whatever is weighed by the cost of instructions. */
Profile *code_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);
Profile *elapsed_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);
Profile *sample_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);
/* The sum of the folded files. */
Profile *folded_stacks(Capture *capture, sqtt_error *err);
Profile *pprof_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);
/* The time of a host-side trace's commands, by device, kind and name. */
Profile *command_stacks(Capture *capture, sqtt_error *err);

/* The regions if there are any, and else the markers. */
ScopePlan scopes_asked_for(const Question *question);
const Elapsed *ask_elapsed(const Question *question, bool with_scopes, sqtt_error *err);
bool other_shards_have_records(const Capture *capture);

static inline void give_reason(const StackOptions *options, const char *reason) {
    if (options->reason)
        *options->reason = reason;
}
