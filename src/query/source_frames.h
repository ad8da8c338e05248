/* Frames for source lines. A frame is first named by its whole path, since the short names are known only once every
 * file is. A zeroed set is empty. */
#pragma once

#include "model/profile.h"

typedef struct {
    const Text *frame;
    size_t file, path_length;
} Location;

typedef struct {
    VEC(const char *) files;
    VEC(Location) locations;
    IntMap file_numbers, known_frames; /* by text id */
    VEC(const Text *) chain;           /* of the last source, innermost first */
    const Text *chain_source;
} SourceFrames;

/* Sets `chain` from "inner.h:7 -> outer.hip:12", or empties it for NULL. False if memory ran out. */
bool source_frames_split(SourceFrames *frames, Context *context, const Text *source);
/* A copy in which each file is named by its shortest unique ending. */
Profile *source_frames_shorten(const SourceFrames *frames, const Profile *profile, sqtt_error *err);
void source_frames_free(SourceFrames *frames);
