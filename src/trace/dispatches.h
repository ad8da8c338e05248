/* Gives every wave of a trace its dispatch. */
#pragma once

#include "trace/trace.h"

/* Adds these, and the engines that have waves, to `traced_engines`. False if memory ran out. */
bool dispatches_note_engines(Trace *trace, const TracedEngines *engines);

/* Takes the dispatches and the damage that another recording of the same launches shows. Its kernel ids must be
 * positions in its `kernels`, from 1. Sets *is_same unless it lacks some launches; its dispatches are then not used. */
bool dispatches_adopt(Trace *trace, const Occupancy *other, bool *is_same, const Reading *reading);

/* Makes a dispatch of each build's waves that no record claims. Kernels must have their builds. False if memory ran
 * out. */
bool dispatches_add_unrecorded(Trace *trace);
