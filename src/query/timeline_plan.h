/* The layout of one domain's Timeline: which wave is drawn on which tracks. Its lazy tables share it. */
#pragma once

#include "analysis/clock.h"
#include "analysis/markers.h"
#include "query/capture_scan.h"
#include "trace/wave_stream.h"

/* An instruction can overlap the next, and a viewer drops a slice that does, so those take further tracks. */
enum { MAX_INSTRUCTION_TRACKS = 64 };

/* A track of 0 is none. */
typedef struct {
    int32_t group, markers, lifetime, first_instructions;
} WaveTracks;

/* The points that a scan of the slices passed, so that the instants need not read the records again. */
typedef struct {
    VEC(Marker) markers;
    Arena payloads;
    size_t bytes;
    bool is_whole;
} KeptPoints;

static inline void kept_points_free(KeptPoints *points) {
    vec_free(&points->markers);
    arena_free(&points->payloads);
    *points = (KeptPoints){0};
}

typedef struct {
    size_t references;
    Capture *capture;
    Trace *trace;
    TimelineOptions options;
    Clock clock;
    int64_t origin;
    WaveList waves;     /* the selected ones, by engine, place and instance */
    WaveTracks *tracks; /* by wave number; zeroed for a wave that is not selected */
    uint32_t track_count;
    int32_t lifetime_group;
    bool lacks_slices;
    int64_t *engine_ends; /* the last cycle known of each engine */
    KeptPoints points;    /* empty unless whole */
} TimelinePlan;

TimelinePlan *timeline_plan_retain(TimelinePlan *plan);
void timeline_plan_release(void *state);

typedef struct {
    int32_t track, group;
    const Text *name, *group_name, *kind;
    const Text *wave;
} TrackRow;

typedef VEC(TrackRow) TrackRows;

/* Also appends their tracks, numbered from after `last_id`. */
Table *timeline_counters(const TimelinePlan *plan, const Filter *filter, TrackRows *tracks, int32_t last_id,
                         sqtt_error *err);
Table *timeline_slices(TimelinePlan *plan, sqtt_error *err);
Table *timeline_instants(TimelinePlan *plan, sqtt_error *err);

/* The tracks of one wave's instructions. */
typedef struct {
    int count;
    int64_t busy_until[MAX_INSTRUCTION_TRACKS];
} Packing;

/* The first track that is free. If none is, *start moves to where the last becomes so. */
static inline int pack_slice(Packing *packing, int64_t *start, int64_t stop) {
    int track = 0;
    while (track < packing->count && track < MAX_INSTRUCTION_TRACKS - 1 && packing->busy_until[track] > *start)
        track++;
    if (track == packing->count)
        packing->count++;
    else
        *start = max_i64(*start, packing->busy_until[track]);
    packing->busy_until[track] = max_i64(*start, stop);
    return track;
}
