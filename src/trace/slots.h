/* Finding wave instances by their place and time. */
#pragma once

#include "trace/trace.h"

/* A wave that has only its place and its kernel so far. */
Wave wave_at(int se, Place place, Kernel *kernel);
Place place_of_wave(const Wave *wave);

/* Makes the engines' slots from the trace's waves, which must be in order of engine, place and start.
 * False if memory ran out. */
bool slots_build(Trace *trace);

/* The index of a place's slot. One with no launch gets a single wave of an unknown kernel. -1 if memory ran out. */
int64_t engine_slot_at(Trace *trace, Engine *engine, Place place);
/* The instance that owns a record: the latest launched at or before that time, or else the first. */
uint32_t slot_instance_at(const Slot *slot, int64_t time);
/* Appends an engine's waves by place and instance. False if memory ran out. */
bool engine_list_waves(const Engine *engine, WaveList *list);
