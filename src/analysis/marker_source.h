/* The markers of one engine: those in its records or, if there are regions, those that the regions imply. */
#pragma once

#include "analysis/markers.h"
#include "analysis/regions.h"
#include "trace/wave_stream.h"

/* A zeroed source is closed. It must not move while open. */
typedef struct {
    bool is_open;
    const Marker *markers; /* of the last step */
    size_t count;

    MarkerReader reader;
    WaveStream files;
    RegionWalk walk;
    VEC(Marker) implied;
} MarkerSource;

/* `how` is as for markers_open. */
bool marker_source_open(MarkerSource *source, const Cursor *place, const Regions *regions, unsigned how,
                        sqtt_error *err);
/* A closed source is at its end. */
Step marker_source_next(MarkerSource *source, sqtt_error *err);
void marker_source_close(MarkerSource *source);
