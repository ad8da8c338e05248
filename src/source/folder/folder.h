/* The trace source for a ui_output folder, as rocprofv2 and rocprofv3 write them. */
#pragma once

#include "source/code_objects.h"
#include "trace/source.h"

/* Reads nothing yet. What it is given must outlive it. NULL if memory ran out. */
TraceSource *folder_source_new(const FoundFolder *folder, ObjectFiles *objects, int threads);
/* Sets *lacks_waves if it lists a wave file that is absent, or has no list. Damage is left for its source to report. */
bool folder_lacks_waves(const FoundFolder *folder, int threads, bool *lacks_waves, const Reading *reading);
