/* What changes to a kernel would gain, by replaying the traced compute units of one dispatch. */
#pragma once

#include "analysis/replay_trials.h"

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
