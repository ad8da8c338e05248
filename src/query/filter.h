/* Which domains, engines and waves one question is about, within the capture's own filters. */
#pragma once

#include "trace/launches.h"

typedef struct {
    Conditions conditions; /* borrowed; those on other columns than a wave's are ignored */
    bool wants_labels;
} Selection;

bool selection_takes_engine(const Selection *selection, const Trace *trace, const Engine *engine);
/* STEP_MORE to take the wave, STEP_END to leave it, STEP_FAILED if memory ran out. */
Step selection_takes_wave(const Selection *selection, Trace *trace, Wave *wave);
/* Appends the selected waves of one engine, by place and instance. */
bool selection_list_waves(const Selection *selection, Trace *trace, const Engine *engine, WaveList *list,
                          sqtt_error *err);
/* The same for every engine, and only waves whose file is present. Sets *lacks_some if one's is absent. */
bool selection_list_traced(const Selection *selection, Trace *trace, WaveList *list, bool *lacks_some, sqtt_error *err);
/* Whether anything but the domain or the kernel narrows the waves. */
bool selection_is_by_place(const Selection *selection, const Capture *capture);

/* NULL if memory ran out. */
const Text *wave_label(Trace *trace, Wave *wave);

/* Visits the selected domains, holding one at a time. */
typedef struct {
    Capture *capture;
    const Selection *selection;
    size_t next_domain, next_engine;
    Trace *trace;
    Engine *engine;
} Cursor;

Step cursor_next_domain(Cursor *cursor, sqtt_error *err);
/* Moves to the next selected engine in this domain or a later one. */
Step cursor_next_engine(Cursor *cursor, bool needs_records, sqtt_error *err);
void cursor_close(Cursor *cursor);
