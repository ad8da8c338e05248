/* Tries changes on one recorded compute unit, under both readings, on several threads. */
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

/* One change under one reading. */
typedef struct {
    const Trace *trace;
    const int64_t *recorded_demands;
    ReplayedCu cu; /* fitted to the reading. A change adds to its `needs` */
    Schedule edited;
} Trial;

typedef struct {
    double span, crowding;
    int64_t demand;
} TrialOutcome;

/* Leaves its schedule in `edited`. */
bool try_change(Trial *trial, Change change, ReplayReading reading, TrialOutcome *outcome, sqtt_error *err);

enum { NUDGE_COUNT = 2 };

/* Adds to the replay's outcomes, and to the spans that come of launching a wave a little late. It
 * leaves the recorded steps fitted to the cautious reading. */
bool try_changes(const Trial *recorded, Replay *replay, int64_t nudged[NUDGE_COUNT], sqtt_error *err);
