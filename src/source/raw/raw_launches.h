/* The launches and dispatches of a raw trace, and whether each of its files is whole. */
#pragma once

#include "source/raw/raw_source.h"

/* Decodes the files, and fills `engines` with those that can be used. */
bool use_engines(RawSource *self, const Reading *reading);
/* The engines must have their locations. */
bool list_launches(RawSource *self, const Code *code, Occupancy *launches, const Reading *reading);
