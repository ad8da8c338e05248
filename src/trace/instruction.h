/* The instructions that one wave ran: how a source adds them, how they are packed, and how an analysis walks them. */
#pragma once

#include "trace/code.h"

typedef struct {
    int64_t time, stall, duration;
    int64_t idle;  /* the gap before it; MISSING if it is unmatched */
    uint32_t line; /* 0 if it is unmatched */
    int32_t row;   /* see code_row_of_line */
    uint32_t category;
} Instruction;

/* How often executions of a wait retired one memory instruction. Both are lines. */
typedef struct {
    uint32_t wait, load;
    int64_t count;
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

/* One instruction in 16 bytes. One whose numbers do not fit is wide: two more of these follow it, and hold them. */
typedef union {
    struct {
        int32_t step;  /* its time less that of the one before */
        uint32_t site; /* its row; or its line, if the code lacks that */
        uint32_t stall_and_flags, duration_and_category;
    };
    int64_t wide[2];
} PackedInstruction;

enum { PACKED_UNLISTED = 1, PACKED_UNMATCHED = 2, PACKED_WIDE = 4, PACKED_FLAG_BITS = 3, PACKED_CATEGORY_BITS = 5 };
enum { MOST_PACKED_PER_INSTRUCTION = 3 };

/* Appends at `next`, which must have room. A zeroed `last_time` begins a wave. */
typedef struct {
    PackedInstruction *next;
    int64_t last_time;
    const Code *code;
} InstructionPacker;

static inline void pack_instruction(InstructionPacker *packer, int64_t time, int64_t stall, int64_t duration,
                                    uint32_t category, uint32_t line) {
    int32_t row = code_row_of_line(packer->code, line);
    int64_t step = time - packer->last_time;
    PackedInstruction *packed = packer->next++;
    packer->last_time = time;
    packed->step = (int32_t)step;
    packed->site = (uint32_t)row;
    packed->stall_and_flags = (uint32_t)stall << PACKED_FLAG_BITS;
    packed->duration_and_category = (uint32_t)duration << PACKED_CATEGORY_BITS | category;
    if (UNLIKELY(row < 0)) {
        packed->site = line;
        packed->stall_and_flags |= row == NO_ROW ? PACKED_UNLISTED : PACKED_UNMATCHED;
    }
    if (UNLIKELY(step != (int32_t)step || (stall | duration) >> (32 - PACKED_CATEGORY_BITS) ||
                 category >> PACKED_CATEGORY_BITS)) {
        packed->stall_and_flags |= PACKED_WIDE;
        *packer->next++ = (PackedInstruction){.wide = {step, stall}};
        *packer->next++ = (PackedInstruction){.wide = {duration, category}};
    }
}

/* A position among the instructions of one wave. A copy walks on by itself. A zeroed one is at its end. */
typedef struct {
    const PackedInstruction *next, *end;
    const CodeRow *rows;
    int64_t time;
    int64_t reached; /* the cycle up to which the wave's time is accounted for */
} InstructionWalk;

/* This defines idle: the time from the wave's begin, or from the latest end of a matched instruction, to the next.
 * It is always inlined, so that a caller pays only for the members that it reads. */
static inline __attribute__((always_inline)) bool next_instruction(InstructionWalk *walk, Instruction *instruction) {
    if (walk->next == walk->end)
        return false;
    PackedInstruction packed = *walk->next++;
    int64_t step = packed.step;
    instruction->stall = packed.stall_and_flags >> PACKED_FLAG_BITS;
    instruction->duration = packed.duration_and_category >> PACKED_CATEGORY_BITS;
    instruction->category = packed.duration_and_category & ((1 << PACKED_CATEGORY_BITS) - 1);
    if (UNLIKELY(packed.stall_and_flags & PACKED_WIDE)) {
        step = walk->next[0].wide[0];
        instruction->stall = walk->next[0].wide[1];
        instruction->duration = walk->next[1].wide[0];
        instruction->category = (uint32_t)walk->next[1].wide[1];
        walk->next += 2;
    }
    instruction->time = walk->time += step;
    if (UNLIKELY(packed.stall_and_flags & PACKED_UNMATCHED)) {
        instruction->row = UNMATCHED_ROW;
        instruction->line = 0;
        instruction->idle = MISSING;
        return true;
    }
    bool is_listed = LIKELY(!(packed.stall_and_flags & PACKED_UNLISTED));
    instruction->row = is_listed ? (int32_t)(packed.site & INT32_MAX) : NO_ROW;
    instruction->line = is_listed ? (uint32_t)walk->rows[packed.site].line : packed.site;
    instruction->idle = max_i64(0, instruction->time - walk->reached);
    walk->reached = max_i64(walk->reached, instruction->time + instruction->duration);
    return true;
}

static inline void cost_add(Cost *cost, const Instruction *instruction) {
    cost->hits++;
    cost->latency += instruction->duration;
    cost->stall += instruction->stall;
    cost->idle += instruction->idle;
}
