/* The kinds of Profile that query_stacks chooses between. */
#pragma once

#include "query/capture_scan.h"

#define HOW_TO_GET_MARKERS \
    "compile with -DSQTT_ENABLED=1 -fpass-plugin=libsqttinstrumentpass.so and SQTT_INSTRUMENT_FUNCTIONS=10 in the " \
    "environment, then run rocprofv3 --att"

/* Weighed by the time between markers. */
Profile *marker_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);
/* Whatever is weighed by the cost of instructions. */
Profile *code_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);
Profile *sample_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);
/* The sum of the folded files. */
Profile *folded_stacks(Capture *capture, sqtt_error *err);
/* The time of a host-side trace's commands, by device, kind and name. */
Profile *command_stacks(Capture *capture, sqtt_error *err);

/* The node of `code_object_N;kernel`, or of as much of that as is known. NO_NODE if memory ran out. */
uint32_t kernel_node(Profile *profile, int64_t code_object, const Text *kernel);
bool other_shards_have_records(const Capture *capture);

static inline void give_reason(const StackOptions *options, const char *reason) {
    if (options->reason)
        *options->reason = reason;
}

bool profile_has_weight(const Profile *profile);
