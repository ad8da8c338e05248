/* Wave instances: made from occupancy rows, matched with wave files, and found again by place and time. */
#pragma once

#include "trace/trace.h"

/* Fills the trace's kernels, waves and slots. */
bool launches_build(Trace *trace, const Occupancy *occupancy, const Reading *reading);

/* The index of a place's slot. One with no launch gets a single wave of an unknown kernel. -1 if memory ran out. */
int64_t engine_slot_at(Trace *trace, Engine *engine, Place place);
/* The instance that owns a record: the latest launched at or before that time, or else the first. */
uint32_t slot_instance_at(const Slot *slot, int64_t time);
/* Lists an engine's waves by place and instance. False if memory ran out. */
typedef VEC(Wave *) WaveList;
bool engine_list_waves(const Engine *engine, WaveList *list);
