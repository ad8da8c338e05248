/* A row is one executed instruction, as the tokens give it: with its times and category, but not yet its code. */
#pragma once

#include "isa/categories.h"
#include "trace/instruction.h"

#include <string.h>

typedef struct {
    int64_t time, end, stall;
    Category category;
    uint32_t kind; /* on gfx9, of its Instruction token, until a replay has used it */
} Row;

/* A row as it is kept, laid out so that matching has little to do to make a PackedInstruction of it. One whose numbers
 * do not fit is wide: three more of these follow it, and hold them. */
typedef union {
    struct {
        uint16_t step; /* its time less that of the row before */
        uint16_t shifted_stall;
        uint32_t duration_and_category;
    };
    int64_t wide;
} RowWord;

enum { MOST_WORDS_PER_ROW = 4, NARROW_BITS = 16 - PACKED_FLAG_BITS };

static inline Category word_category(RowWord word) {
    return (Category)(word.duration_and_category & ((1 << PACKED_CATEGORY_BITS) - 1));
}

static inline int64_t word_duration(RowWord word) {
    return word.duration_and_category >> PACKED_CATEGORY_BITS;
}

/* Gives the bits of its numbers: the word is right only if they are narrow. All is done in 64 bits, so that a loop of
 * these becomes vectors. */
static inline uint64_t write_narrow_row(RowWord *word, const Row *row, int64_t last_time) {
    uint64_t step = (uint64_t)(row->time - last_time), duration = (uint64_t)(row->end - row->time);
    uint64_t stall = (uint64_t)row->stall, category_and_kind;
    memcpy(&category_and_kind, &row->category, sizeof category_and_kind);
    word->wide = (int64_t)(step | stall << (16 + PACKED_FLAG_BITS) | category_and_kind << 32 |
                           duration << (32 + PACKED_CATEGORY_BITS));
    return step | stall | duration;
}

/* Gives the end of what it wrote. Damage can make a row end before it begins, and it then lasts 0 cycles. */
static inline RowWord *write_row(RowWord *words, const Row *row, int64_t last_time) {
    if (LIKELY(!(write_narrow_row(words, row, last_time) >> NARROW_BITS)))
        return words + 1;
    words[0] = (RowWord){.step = (uint16_t)row->category, .duration_and_category = WIDE_ROW};
    words[1].wide = row->time - last_time;
    words[2].wide = max_i64(row->end - row->time, 0);
    words[3].wide = row->stall;
    return words + MOST_WORDS_PER_ROW;
}

/* A copy walks on by itself. The words are ended by a zero, which reads as a row of no category. */
typedef struct {
    const RowWord *next;
    int64_t time;
} RowReader;

static inline __attribute__((always_inline)) Row read_row(RowReader *reader) {
    const RowWord *words = reader->next++, word = *words;
    if (UNLIKELY(word_category(word) == WIDE_ROW)) {
        reader->next = words + MOST_WORDS_PER_ROW;
        reader->time += words[1].wide;
        return (Row){reader->time, reader->time + words[2].wide, words[3].wide, (Category)word.step, 0};
    }
    reader->time += word.step;
    return (Row){reader->time, reader->time + word_duration(word), word.shifted_stall >> PACKED_FLAG_BITS,
                 word_category(word), 0};
}

static inline Row peek_row(RowReader reader) {
    return read_row(&reader);
}
