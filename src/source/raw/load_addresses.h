/* Turns GPU addresses into places in code objects: by the trace's load markers, by what the user says, or else by
 * finding the one function that the waves can have begun in. */
#pragma once

#include "source/raw/raw_source.h"

/* Fills the engines' `locations` by the markers alone. False if memory ran out. */
bool locate_by_markers(RawSource *self);
/* The same by all means. `stated` is a code.json's code, and may be empty. */
bool resolve_locations(RawSource *self, const Code *stated, const Reading *reading);
/* Whether some location has, or could have had, its code object from a marker. */
bool has_load_markers(const RawSource *self);
