/* The kinds of Profile that query_stacks chooses between. */
#pragma once

#include "analysis/charges.h"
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

bool profile_has_weight(const Profile *profile);
