/* A row is one executed instruction, as the tokens give it: with its times and category, but not yet its code. */
#pragma once

#include "base/number.h"

/* These have the numbers of AMD's decoder. An untyped row has issued, but the token with its kind never came. */
typedef enum {
    NO_CATEGORY,
    SMEM,
    SALU,
    VMEM,
    FLAT,
    LDS,
    VALU,
    JUMP,
    NEXT,
    IMMED,
    CONTEXT,
    MESSAGE,
    BVH,
    UNTYPED = 14
} Category;

typedef struct {
    int64_t time, end, stall;
    Category category;
} Row;

/* A row is kept in one word: from the lowest bit, its category, stall, duration, and time less that of the row before.
 * One whose numbers do not fit has them in three more words. */
enum { WIDE_ROW = 15, CATEGORY_BITS = 4, LENGTH_BITS = 18, STEP_SHIFT = 40, MOST_WORDS_PER_ROW = 4 };

/* Gives the end of what it wrote. Damage can make a row end before it begins, and it then lasts 0 cycles. */
static inline int64_t *write_row(int64_t *words, const Row *row, int64_t last_time) {
    int64_t step = row->time - last_time, duration = row->end - row->time;
    int64_t shifted = (int64_t)((uint64_t)step << STEP_SHIFT);
    if (LIKELY(!((row->stall | duration) >> LENGTH_BITS) && shifted >> STEP_SHIFT == step)) {
        *words = shifted | duration << (CATEGORY_BITS + LENGTH_BITS) | row->stall << CATEGORY_BITS | row->category;
        return words + 1;
    }
    words[0] = (int64_t)row->category << CATEGORY_BITS | WIDE_ROW;
    words[1] = step;
    words[2] = max_i64(duration, 0);
    words[3] = row->stall;
    return words + MOST_WORDS_PER_ROW;
}

/* A copy walks on by itself. The words are ended by a zero, which reads as a row of no category. */
typedef struct {
    const int64_t *next;
    int64_t time;
} RowReader;

static inline __attribute__((always_inline)) Row read_row(RowReader *reader) {
    enum { LENGTH_MASK = (1 << LENGTH_BITS) - 1 };
    const int64_t *words = reader->next++, word = *words;
    if (UNLIKELY((word & WIDE_ROW) == WIDE_ROW)) {
        reader->next = words + MOST_WORDS_PER_ROW;
        reader->time += words[1];
        return (Row){reader->time, reader->time + words[2], words[3], (Category)(word >> CATEGORY_BITS)};
    }
    reader->time += word >> STEP_SHIFT;
    return (Row){reader->time, reader->time + (word >> (CATEGORY_BITS + LENGTH_BITS) & LENGTH_MASK),
                 word >> CATEGORY_BITS & LENGTH_MASK, (Category)(word & WIDE_ROW)};
}

static inline Row peek_row(RowReader reader) {
    return read_row(&reader);
}
