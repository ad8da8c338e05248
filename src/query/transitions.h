/* Folds records into a Profile without making markers of them. What a word does to a stack is learned by watching the
 * decoder take it once; from then on it is one lookup. Anything unusual still goes through the decoder. */
#pragma once

#include "analysis/markers.h"
#include "model/profile.h"

/* Where the wave in one slot stands in the profile. A node knows its parent, so it is the whole stack. */
typedef struct {
    bool is_running; /* it has had a scope marker */
    uint32_t node;
    uint32_t idle_node; /* where time does not count; or NO_NODE */
    int64_t since;
} Position;

typedef VEC(Position) Positions; /* by slot */

typedef struct PlaceState PlaceState;
typedef struct Transition Transition;

typedef struct {
    Transition *items;
    size_t count;
    int shift; /* 64 less the bits of an index */
} TransitionTable;

/* For the readers of one domain. It is ready once its first four members are set. */
typedef struct {
    Profile *profile;
    Positions *positions;
    /* Moves the positions by the reader's markers. False if memory ran out. */
    bool (*fold)(void *data, const Marker *markers, size_t count);
    void *data;

    MarkerReader *reader;   /* during transitions_fold */
    VEC(PlaceState) places; /* by place */
    TransitionTable known;
    IntMap tags;
} Transitions;

/* Folds all that the reader has. */
bool transitions_fold(Transitions *transitions, MarkerReader *reader, sqtt_error *err);
/* Adds what the transitions hold to the profile, and forgets them. It is needed after a failure too. */
void transitions_finish(Transitions *transitions);
