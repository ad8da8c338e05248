/* What the tokens of one .att file say: all that needs no code. The long lists are in the spool. */
#pragma once

#include "base/mounts.h"
#include "base/spool.h"
#include "trace/index.h"

/* An address in a code object's ELF file; or, with code object 0, in the GPU's memory. */
typedef struct {
    int64_t code_object, address;
} Location;

/* A position in RawEngine.locations. */
typedef uint32_t LocationId;
enum { NOWHERE = 0 };

/* Says where a wave was at one of its rows. */
typedef struct {
    size_t row;
    LocationId location;
} Anchor;

typedef struct {
    int64_t code_object;
    uint64_t address, size;
} Load;

typedef VEC(Load) Loads;
typedef VEC(Spooled) Pieces;

typedef struct {
    Place place;
    LocationId entry;
    int64_t begin, end;
    size_t row_count;
    size_t first_piece, piece_count; /* its rows, in RawEngine.row_pieces; the one after them has its anchors */
    bool has_ended, spans_loss;
} RawWave;

/* The bytes in which a dispatch counts its LDS. */
enum { LDS_UNIT = 512, CDNA4_LDS_UNIT = 1280 };

typedef struct {
    int64_t time;
    uint32_t queue;
    LocationId entry;
    int64_t vgprs, sgprs, lds_units, workgroup_size;
} RawDispatch;

/* A zeroed one is not decoded yet. */
typedef struct {
    bool is_decoded, has_failed;
    bool only_launches; /* asked for before decoding: no rows, records or counters are kept */
    sqtt_error *error;  /* why it failed; NULL if memory ran out */
    int generation;
    int lds_unit;           /* in bytes; 0 if the header does not say which GPU it is */
    bool has_mute_barriers; /* s_barrier_wait may leave no token */
    int traced_cu;

    VEC(Location) locations;
    VEC(LocationId) reached; /* by traced waves, in the order of first sight */
    Loads early_loads;       /* from before the trace began */
    VEC(RawDispatch) dispatches;
    VEC(ClockPair) clock_pairs;
    int64_t frequency;

    VEC(RawWave) waves; /* those with rows, as they ended */
    Pieces row_pieces;
    Pieces occupancy; /* OccupancyRow, with a LocationId for its kernel */
    Pieces records, counters, other_simd;
    int counter_banks;

    int64_t launch_count, first_launch; /* the second is a cycle */
    int64_t undetailed_waves;           /* see Occupancy */

    /* What shows whether it is whole. On gfx9 a profiler flushes its queue before it begins, and again at the end. */
    bool has_only_zeros; /* after its header */
    bool is_ragged;      /* its size is no multiple of the hardware's */
    bool is_opened;      /* a flush comes before any dispatch or launch */
    bool is_closed;      /* one comes after them all */

    VEC(int64_t) losses; /* their cycles */
    int64_t skipped_tokens, first_skipped_at;
    int64_t stopped_at; /* the offset from which the bytes are no trace; or MISSING */
} RawEngine;

/* Runs on any thread. `context` is only asked whether to stop. */
void engine_decode(RawEngine *engine, const Mount *mount, const char *path, int se, Spool *spool,
                   const Context *context);
/* Whether the file begins like a trace that can be decoded. If not, `cause` says why. */
bool is_raw_trace(const Mount *mount, const char *path, sqtt_error *cause);
void engine_free(RawEngine *engine);

static inline bool engine_is_damaged(const RawEngine *engine) {
    return engine->losses.count || engine->skipped_tokens || engine->stopped_at != MISSING;
}

/* Of the loads that hold the address, the one that starts highest: rocprofv2 wrote sizes that overlap. */
Location locate_address(const Loads *loads, uint64_t address);
