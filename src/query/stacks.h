/* The kinds of Profile that query_stacks chooses between. */
#pragma once

#include "query/capture_scan.h"

Profile *marker_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);
/* For BY_SOURCE and BY_CODE_OBJECT. */
Profile *code_stacks(Capture *capture, const StackOptions *options, sqtt_error *err);

/* The node of `code_object_N;kernel`, or of as much of that as is known. NO_NODE if memory ran out. */
uint32_t kernel_node(Profile *profile, int64_t code_object, const Text *kernel);
bool profile_has_weight(const Profile *profile);
