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

typedef struct {
    const Selection *selection;
    const Regions *regions;
    unsigned how; /* as for markers_open */
} MarkerPlan;

bool marker_source_open(MarkerSource *source, Trace *trace, Engine *engine, MarkerPlan plan, sqtt_error *err);
/* A closed source is at its end. */
Step marker_source_next(MarkerSource *source, sqtt_error *err);
void marker_source_close(MarkerSource *source);

/* Whether some of its markers are lost, as far as it has read. */
static inline bool marker_source_lacks_some(const MarkerSource *source) {
    return source->files.lacks_some || (source->reader.stream.engine && source->reader.stream.engine->lacks_records);
}
