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

/* A row as it is kept: matching has only to fill in its hop. One whose numbers do not fit is wide: three more of these
 * follow it, and hold them. */
typedef PackedInstruction RowWord;

enum { MOST_WORDS_PER_ROW = 4, NARROW_BITS = STALL_BITS };

static inline Category word_category(RowWord word) {
    return (Category)packed_category(word);
}

/* Gives the bits of its numbers: the word is right only if they are narrow. All is done in 64 bits, so that a loop of
 * these becomes vectors. */
static inline uint64_t write_narrow_row(RowWord *word, const Row *row, int64_t last_time) {
    uint64_t step = (uint64_t)(row->time - last_time), duration = (uint64_t)(row->end - row->time);
    uint64_t stall = (uint64_t)row->stall, category_and_kind;
    memcpy(&category_and_kind, &row->category, sizeof category_and_kind);
    word->wide =
        (int64_t)(step | category_and_kind << 32 | stall << (32 + CATEGORY_BITS) | duration << (32 + DURATION_SHIFT));
    return step | stall | duration;
}

/* Gives the end of what it wrote. Damage can make a row end before it begins, and it then lasts 0 cycles. */
static inline RowWord *write_row(RowWord *words, const Row *row, int64_t last_time) {
    if (LIKELY(!(write_narrow_row(words, row, last_time) >> NARROW_BITS)))
        return words + 1;
    words[0] = (RowWord){.step = (int16_t)row->category, .sizes = WIDE_ROW};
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
    return (Row){reader->time, reader->time + packed_duration(word), packed_stall(word), word_category(word), 0};
}

static inline Row peek_row(RowReader reader) {
    return read_row(&reader);
}
