/* Gives each row of a wave its instruction. A trace has no opcodes and few addresses, so the walk starts at the entry
 * point and lets the rows steer it through the code. */
#pragma once

#include "source/raw/program.h"
#include "trace/source.h"

/* What the first wave to reach a barrier wait of gfx12 showed: that it leaves a row, or that it does not. */
typedef enum { UNMARKED, LOUD, MUTE } Mark;

/* A zeroed one is ready. */
typedef struct {
    Buffer words, piece;
    VEC(uint8_t) marks; /* by Line.barrier_wait. The caller sets them, and matching adds to them. */
} MatchScratch;

typedef struct {
    const Program *program;
    const RawEngine *engine;
    const Location *locations; /* the engine's, with every code object that is known since */
} Matcher;

/* Replaces the instructions and facts of `decoded`. */
void match_wave(const Matcher *matcher, const RawWave *wave, DecodedWave *decoded, MatchScratch *scratch);
/* Unmarks every barrier wait. False if memory ran out. */
bool clear_marks(MatchScratch *scratch, const Program *program);
void match_scratch_free(void *scratch);
