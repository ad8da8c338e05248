/* Tells what a raw trace holds, once its tokens are decoded. */
#pragma once

#include "source/raw/raw_source.h"

/* See SourceFunctions. */
bool raw_index(TraceSource *source, TraceIndex *index, Code *code, Occupancy *launches, const Reading *reading);
bool raw_read_code(TraceSource *source, Code *code, const Reading *reading);
