/* One compute unit of gfx9 as a replay sees it. docs/reference/replay.md has the model, and the names used here.
 * Times count from the unit's first launch. */
#pragma once

#include "trace/trace.h"

/* The first three have a unit on each SIMD, and the next two one for the whole compute unit. */
typedef enum __attribute__((packed)) {
    STEP_SCALAR,
    STEP_VECTOR,
    STEP_MATRIX,
    STEP_LDS,
    STEP_MEMORY,
    STEP_SCALAR_MEMORY,
    STEP_WAIT,
    STEP_BARRIER,
    STEP_LAST,
    STEP_PLAIN
} StepKind;

enum {
    ISSUE_SLOT = 4, /* the cycles between two issues of one wave */
    UNITS_OF_KIND = 4,
    REPLAY_UNITS = STEP_SCALAR_MEMORY * UNITS_OF_KIND,
    MEMORY_PATH_BYTES = 64,
    NO_NEEDS = 0,
    LONGEST_REPLAY = INT32_MAX / 2
};

#define NO_ACCESS_INDEX UINT32_MAX

/* One execution of an instruction. */
typedef struct {
    int32_t own;   /* the delay before it that no shared unit explains */
    int32_t busy;  /* how long it holds its wave */
    int32_t issue; /* as recorded; it settles ties */
    int32_t gap;   /* as recorded, from the end of the one before to its first try */
    union {
        int32_t service;  /* on a SIMD's unit */
        uint32_t access;  /* of LDS and memory of both kinds */
        uint32_t needs;   /* of a wait or the last: where its list begins in ReplayedCu.needs */
        uint32_t meeting; /* of a barrier */
    };
    int32_t row; /* NO_ROW for a wait that an edit added */
    StepKind kind;
    uint8_t category;
} ReplayStep;

/* What was recorded of an access. */
typedef struct {
    int32_t ready, time, issue;
    int32_t latest; /* it was done by then; INT32_MAX if nothing says */
    int32_t row;
    uint32_t step;
    StepKind kind;
    bool is_timed; /* it was done exactly then */
} ReplayAccess;

/* How an access is served. */
typedef struct {
    int32_t lead;    /* from its issue to the earliest start of service */
    int32_t service; /* how long it holds its unit */
    int32_t extra;   /* from the end of service until it is done */
    int32_t window;  /* it may issue once its unit is booked no further ahead than this */
} Service;

typedef struct {
    const Wave *wave;
    int32_t begin, end;
    int32_t delay;
    int64_t after;        /* how many waves must have retired before it launches */
    uint32_t first, stop; /* its steps */
} ReplayWave;

typedef VEC(ReplayStep) ReplaySteps;

/* What a replay runs: the recording, or an edit of it. */
typedef struct {
    VEC(ReplayWave) waves; /* in the order of their launch */
    ReplaySteps steps;
    VEC(Service) services; /* by access */
} Schedule;

typedef struct {
    StepKind kind;
    int32_t nominal; /* the fewest cycles for which it can hold its unit */
} RowService;

/* A zeroed one is empty. It is used again for each compute unit. */
typedef struct {
    const CodeRow *rows;
    const RowService *by_row;
    int64_t origin; /* the cycle of its first launch */
    int32_t span;
    Schedule recorded;
    VEC(ReplayAccess) accesses;
    VEC(uint32_t) needs; /* lists of accesses, each ended by NO_ACCESS_INDEX */
    uint32_t meeting_count;
    double memory_slowdown;
} ReplayedCu;

static inline bool is_access(StepKind kind) {
    return kind >= STEP_LDS && kind <= STEP_SCALAR_MEMORY;
}

static inline bool has_needs(const ReplayStep *step) {
    return (step->kind == STEP_WAIT || step->kind == STEP_LAST) && step->needs != NO_NEEDS;
}

/* For a kind that has a unit. */
static inline int unit_of_step(StepKind kind, int simd) {
    return (int)kind * UNITS_OF_KIND + (kind <= STEP_MATRIX ? simd % UNITS_OF_KIND : 0);
}

/* In nominal cycles of service; for memory, 32 KiB. */
static inline int32_t queue_depth_of(StepKind kind) {
    return kind == STEP_MEMORY ? 512 : kind == STEP_LDS ? 64 : 0;
}

static inline void schedule_free(Schedule *schedule) {
    vec_free(&schedule->waves);
    vec_free(&schedule->steps);
    vec_free(&schedule->services);
}
