/* The code as matching sees it: which rows fit each instruction, and where a wave goes next. */
#pragma once

#include "source/raw/engine.h"
#include "source/raw/rows.h"

typedef struct {
    int32_t next, target; /* they differ only for a branch */
    RowFit fit;
    uint32_t barrier_wait; /* its number among those that may leave no row, from 1; or 0 */
} Line;

enum { IS_SCALED = 1 << 16 };

/* A zeroed one is empty. */
typedef struct {
    Line *lines;             /* one for each row of the code, and then the line `none` */
    uint32_t *straight_fits; /* likewise: the rows that fit it and lead on to the line below; and IS_SCALED */
    int32_t none;
    uint32_t barrier_waits;
    IntMap by_location;
    const Code *code;
    bool is_rdna;
} Program;

/* `code` must outlive it. False if memory ran out. */
bool program_build(Program *program, const Code *code, int generation, IntMap *known_fits);
/* `none` if no instruction begins there. */
int32_t program_find(const Program *program, Location location);
void program_free(Program *program);
