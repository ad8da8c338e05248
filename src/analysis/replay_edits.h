/* Changes to what a compute unit ran. None checks that the change is legal. */
#pragma once

#include "analysis/replay_model.h"

typedef enum {
    EDIT_REMOVE,
    EDIT_HIDE,
    EDIT_DEFER,
    EDIT_PREFETCH,
    EDIT_HOIST,
    EDIT_EARLIER,
    EDIT_LATENCY,
    EDIT_IDEAL,
    EDIT_RESIDENT,
    EDIT_KIND_COUNT
} EditKind;

/* Ended by NULL. */
extern const char *const EDIT_NAMES[EDIT_KIND_COUNT + 1];

/* One edit of one line. Neighbours in a list that differ only in their lines are made together. */
typedef struct {
    EditKind kind;
    double amount; /* cycles, a factor or waves; otherwise 0 */
    int64_t line;  /* of no account for EDIT_RESIDENT */
} LineEdit;

typedef struct {
    const LineEdit *first, *end;
} Change;

/* Replaces `edited`, and adds to the unit's lists of needs. */
bool apply_change(ReplayedCu *cu, const Trace *trace, Change change, Schedule *edited, sqtt_error *err);
