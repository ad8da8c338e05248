/* What changes to a kernel would gain, by replaying the traced compute units of one dispatch. */
#pragma once

#include "analysis/replay_edits.h"
#include "analysis/replay_fit.h"
#include "analysis/replay_run.h"

/* Each is cycles, added up over the compute units. */
typedef struct {
    double spans[2];  /* by ReplayReading */
    int64_t demand;   /* of the busiest unit */
    bool is_left_out; /* for lack of budget */
} ChangeOutcome;

typedef struct {
    const Change *changes;
    size_t change_count;
    int64_t budget; /* in steps that are run, or their equal in other work */

    ChangeOutcome *outcomes; /* zeroed, one for each change; the replay fills them, and all that follows */
    const char *fault;       /* why there are none; or NULL */
    int64_t recorded, noise; /* cycles */
    int64_t instructions, spent;
    bool is_sample;
} Replay;

/* It reorders the waves, and may drop some. */
bool replay_dispatch(Trace *trace, WaveList *waves, Replay *replay, sqtt_error *err);

/* One compute unit as it was replayed. */
typedef struct {
    const ReplayedCu *cu;
    const Schedule *schedule;
    const StepTimes *times;
    const int64_t *launches;
} Prediction;

typedef bool PredictionTaker(void *data, const Prediction *prediction, sqtt_error *err);

/* Replays every wave with one change. It sets *fault as above, and reorders the waves. */
bool predict_dispatch(Trace *trace, WaveList *waves, Change change, ReplayReading reading, PredictionTaker *take,
                      void *data, const char **fault, sqtt_error *err);
