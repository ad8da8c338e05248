/* Visits the domains of a capture that a filter takes, or their engines, holding one domain in memory at a time. */
#pragma once

#include "query/capture.h"

/* It is ready once its first two members are set. */
typedef struct {
    Capture *capture;
    const Filter *filter;
    size_t next_domain, next_engine;
    Trace *trace;
    Engine *engine;
    bool needs_no_text;       /* of instructions, so that no disassembler is started */
    bool needs_dispatches;    /* even if the filter does not */
    bool passed_lost_records; /* it skipped an engine because all of its records are absent */
} Cursor;

Step cursor_next_domain(Cursor *cursor, sqtt_error *err);
/* Moves to the next engine in this domain or a later one. */
Step cursor_next_engine(Cursor *cursor, bool needs_records, sqtt_error *err);
void cursor_close(Cursor *cursor);
