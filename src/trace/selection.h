/* Which engines and waves a question is about. Whoever asks it says how they are chosen. */
#pragma once

#include "trace/trace.h"

struct Selection {
    bool (*takes_engine)(const Selection *selection, int se);
    /* STEP_MORE to take the wave, STEP_END to leave it, STEP_FAILED if memory ran out. */
    Step (*takes_wave)(const Selection *selection, Trace *trace, Wave *wave);
};

extern const Selection EVERY_WAVE;

/* Appends the selected waves of one engine, by place and instance. */
bool selection_list_waves(const Selection *selection, Trace *trace, const Engine *engine, WaveList *list,
                          sqtt_error *err);
/* The same for every engine, and only the waves that have an id, whether or not their instructions are absent. */
bool selection_list_traced(const Selection *selection, Trace *trace, WaveList *list, sqtt_error *err);
