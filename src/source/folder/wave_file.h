/* se<SE>_sm<SIMD>_sl<slot>_wv<n>.json: the instructions that one wave ran. */
#pragma once

#include "source/folder/code_file.h"

typedef struct {
    int64_t time, stall, duration;
    int64_t idle; /* the gap before it; MISSING if it is unmatched */
    uint32_t line;
    int32_t row; /* see code_row_of_line */
    uint32_t category;
} Instruction;

typedef VEC(Instruction) Instructions;

/* One execution of a wait retired one memory instruction. Both are lines. */
typedef struct {
    uint32_t wait, load;
} WaitLink;

typedef VEC(WaitLink) WaitLinks;

/* Instructions with one kind of fault. */
typedef struct {
    int64_t count, first_time;
} Faults;

typedef struct {
    int64_t begin, end, cu; /* each may be MISSING */
    Cost total;             /* over the matched instructions */
    Faults unmatched, unknown_line, stall_above_duration;
} WaveFacts;

typedef struct {
    const Code *code;
    int64_t expected_begin;     /* a right guess saves a second pass when "begin" follows the instructions */
    Instructions *instructions; /* appended to; NULL for the totals alone */
    WaitLinks *links;           /* appended to; or NULL */
} WaveRequest;

/* Safe on any thread. */
bool wave_file_read(const KnownFile *file, const WaveRequest *request, WaveFacts *facts, Window *window,
                    sqtt_error *err);
/* Reads only as far as needed for begin, end and cu. */
bool wave_file_peek(const KnownFile *file, WaveFacts *facts, Window *window, sqtt_error *err);

static inline void cost_add(Cost *cost, const Instruction *instruction) {
    cost->hits++;
    cost->latency += instruction->duration;
    cost->stall += instruction->stall;
    cost->idle += instruction->idle;
}
