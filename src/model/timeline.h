/* A Timeline is what happened on some tracks, in one time domain. Tracks belong to groups; the ids of both come
 * from one series that starts at 1. Further columns of the event tables are details for a viewer to show.
 *
 *   tracks    track name group group_name
 *   slices    track group name category start duration depth     those of a track nest or are disjoint
 *   instants  track group name category time
 *   counters  track group name time value
 *   flows     track group name time to_track to_group to_time id    arrows from one slice to another
 */
#pragma once

#include "model/table.h"

typedef enum {
    TIMELINE_TRACKS,
    TIMELINE_SLICES,
    TIMELINE_INSTANTS,
    TIMELINE_COUNTERS,
    TIMELINE_FLOWS,
    TIMELINE_PART_COUNT
} TimelinePart;

extern const char *const TIMELINE_PART_NAMES[TIMELINE_PART_COUNT];

typedef struct {
    const Text *name;
    const Text *unit;  /* of times and durations: "ns" or "cycles" */
    const Text *clock; /* how they were obtained; or NULL */
    int64_t origin;    /* what was subtracted from every time */
    Table *parts[TIMELINE_PART_COUNT];
} Timeline;

/* The name is interned in the context of the parts, so these are cleared together. */
void timeline_clear(Timeline *timeline);
/* Gives parts that are NULL their columns and no rows, and checks that the others have those columns. */
bool timeline_complete(Timeline *timeline, Context *context, sqtt_error *err);
/* Fills a zeroed timeline with what lies from `start` to `stop`, cutting slices at both. It is lazy. */
bool timeline_window(const Timeline *timeline, int64_t start, int64_t stop, Timeline *window, sqtt_error *err);
