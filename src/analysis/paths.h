/* The ways that some waves took through the code, as stretches of straight code and the jumps between them. */
#pragma once

#include "trace/wave_stream.h"

/* A row; or NO_ROW, with a line that the code lacks. */
typedef struct {
    int32_t row;
    uint32_t line;
} Spot;

/* So many times a wave went from `before` to `first`, and straight on through `following` more rows. */
typedef struct {
    Spot before; /* UNMATCHED_ROW if it is the wave's first */
    Spot first;
    uint32_t following;
    int64_t count;
} Stretch;

/* False if memory ran out. */
typedef bool StretchTaker(void *data, const Stretch *stretch);

/* Gives them in the order of first sight, on this thread. An equal one may come again. Sets *lacks_some as waves_visit
 * does. */
bool visit_stretches(Trace *trace, const WaveList *waves, StretchTaker *take, void *data, bool *lacks_some,
                     sqtt_error *err);
