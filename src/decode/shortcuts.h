/* Folds records into a Profile without making markers of them. What a word does to a stack is learned by watching the
 * decoder take it once; from then on it is one lookup. Anything unusual still goes through the decoder. */
#pragma once

#include "decode/markers.h"
#include "model/profile.h"

/* Where the wave in one slot stands in the profile. A node knows its parent, so it is the whole stack. */
typedef struct {
    bool is_running; /* it has had a scope marker */
    uint32_t node;
    uint32_t idle_node; /* where time does not count; or NO_NODE */
    int64_t since;
} Position;

typedef VEC(Position) Positions; /* by slot */

typedef struct Runner Runner;
typedef struct Move Move;

typedef struct {
    Move *items;
    size_t count;
    int shift; /* 64 less the bits of an index */
} MoveTable;

/* For the readers of one domain. It is ready once its first four members are set. */
typedef struct {
    Profile *profile;
    Positions *positions;
    /* Moves the positions by the reader's markers. False if memory ran out. */
    bool (*fold)(void *data, const Marker *markers, size_t count);
    void *data;

    MarkerReader *reader; /* during shortcuts_fold */
    VEC(Runner) runners;  /* by place */
    MoveTable moves;
    IntMap tags;
} Shortcuts;

/* Folds all that the reader has. */
bool shortcuts_fold(Shortcuts *shortcuts, MarkerReader *reader, sqtt_error *err);
/* Adds what the moves hold to the profile, and forgets them. It is needed after a failure too. */
void shortcuts_finish(Shortcuts *shortcuts);
