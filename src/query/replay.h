/* The questions behind capture:replay() and capture:replayed(). Each is about the capture's one dispatch. */
#pragma once

#include "analysis/replay.h"
#include "query/capture.h"

typedef struct {
    const Change *changes;
    size_t change_count;
    int64_t budget;
    ReplayReading reading; /* of a prediction, which is of the first change */
} ReplayRequest;

/* A row for each change. */
Table *query_replay(Capture *capture, const ReplayRequest *request, sqtt_error *err);
/* A row for each instruction of each wave. */
Table *query_prediction(Capture *capture, const ReplayRequest *request, sqtt_error *err);
