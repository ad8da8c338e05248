/* Writes pprof's profile.proto, always in one order, so that equal contents give equal bytes. */
#pragma once

#include "model/pprof.h"

typedef enum { FIGURE_SELF, FIGURE_CALLS, FIGURE_HITS } NodeFigure;

typedef struct {
    SampleType type;
    VEC(int64_t) values; /* by node of `tree`; it may lack the last, which are 0 */
} PprofSeries;

/* It is ready once `tree` is a new Profile. It owns all that it allocates, so `locate` may jump out. */
typedef struct {
    Profile *tree; /* the stacks of all series */
    VEC(PprofSeries) series;
    VEC(uint32_t) places, next_sibling;
    IntMap text_ids, frame_ids;    /* by text id; from 1 */
    Buffer out, locations, values; /* the last two are of one sample */
} PprofWriter;

/* Gives the file, or NULL, and the line, or MISSING. It is asked once for each frame. */
typedef PprofFrame FrameLocator(void *data, const Text *name);

/* Series are written in the order in which their names first come, and those of one name are added up. */
bool pprof_writer_add(PprofWriter *writer, SampleType type, const Profile *profile, NodeFigure figure, sqtt_error *err);
/* Fills `out`, which is not gzipped. */
bool pprof_writer_encode(PprofWriter *writer, FrameLocator *locate, void *data, sqtt_error *err);
void pprof_writer_free(PprofWriter *writer);
