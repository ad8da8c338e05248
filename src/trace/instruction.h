/* The instructions that one wave ran: how a source adds them, how they are packed, and how an analysis walks them. */
#pragma once

#include "trace/code.h"

typedef struct {
    int64_t time, stall, duration;
    int64_t idle;    /* the gap before it; MISSING if it is unmatched */
    int64_t overlap; /* on RDNA, how much of its duration an earlier instruction's covers too */
    uint32_t line;   /* 0 if it is unmatched */
    int32_t row;     /* see code_row_of_line */
    uint32_t category;
    bool continues; /* it is the second row of a barrier, for which newer decoders write two */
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

static inline void add_fault(Faults *faults, int64_t time) {
    if (!faults->count++)
        faults->first_time = time;
}

typedef struct {
    int64_t begin, end, cu; /* each may be MISSING */
    Cost total;             /* over the matched instructions */
    Faults unmatched, unknown_line, stall_above_duration;
    Faults slips; /* the source had to guess its place in the code */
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

/* `line` is kept only if `row` is none of the code's. */
static inline __attribute__((always_inline)) void pack_at_row(InstructionPacker *packer, int64_t time, int64_t stall,
                                                              int64_t duration, uint32_t category, int32_t row,
                                                              uint32_t line) {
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

static inline void pack_instruction(InstructionPacker *packer, int64_t time, int64_t stall, int64_t duration,
                                    uint32_t category, uint32_t line) {
    pack_at_row(packer, time, stall, duration, category, code_row_of_line(packer->code, line), line);
}

/* A position among the instructions of one wave. A copy walks on by itself. A zeroed one is at its end. */
typedef struct {
    const PackedInstruction *next, *end;
    const CodeRow *rows;
    int64_t time;
    int64_t reached; /* the cycle up to which the wave's time is accounted for */
    int32_t last_row;
    bool overlaps;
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
        instruction->overlap = 0;
        instruction->continues = false;
        walk->last_row = UNMATCHED_ROW;
        return true;
    }
    bool is_listed = LIKELY(!(packed.stall_and_flags & PACKED_UNLISTED));
    instruction->row = is_listed ? (int32_t)(packed.site & INT32_MAX) : NO_ROW;
    instruction->line = is_listed ? (uint32_t)walk->rows[packed.site].line : packed.site;
    instruction->idle = max_i64(0, instruction->time - walk->reached);
    instruction->overlap =
        UNLIKELY(walk->overlaps) ? min_i64(instruction->duration, max_i64(0, walk->reached - instruction->time)) : 0;
    instruction->continues = UNLIKELY(instruction->row == walk->last_row) && is_listed &&
                             walk->rows[packed.site].facts.class_id == CLASS_BARRIER;
    walk->last_row = instruction->row;
    walk->reached = max_i64(walk->reached, instruction->time + instruction->duration);
    return true;
}

/* Like next_instruction, but the same whichever decoder wrote the rows: a barrier is one instruction from its issue to
 * its release, and an s_endpgm that did not stall begins where the instruction before it ended. */
static inline __attribute__((always_inline)) bool next_execution(InstructionWalk *walk, Instruction *instruction) {
    int64_t reached = walk->reached;
    if (!next_instruction(walk, instruction))
        return false;
    if (UNLIKELY(instruction->row < 0))
        return true;
    int64_t start = instruction->time, stop = start + instruction->duration;
    if (UNLIKELY(walk->next == walk->end)) {
        if (ends_wave(&walk->rows[instruction->row]) && !instruction->stall)
            start -= instruction->idle;
    } else if (UNLIKELY(walk->next->site == (uint32_t)instruction->row)) {
        InstructionWalk ahead = *walk;
        Instruction rest;
        if (next_instruction(&ahead, &rest) && rest.continues) {
            *walk = ahead;
            start += min_i64(instruction->stall, instruction->duration);
            stop = max_i64(stop, rest.time + rest.duration);
            instruction->stall = stop - start;
        }
    }
    instruction->idle = max_i64(0, start - reached);
    instruction->time = start;
    instruction->duration = stop - start;
    return true;
}

/* Rewrites a matched instruction so that its stall is all the time for which it held its wave up, and the rest of its
 * duration is running. */
static inline void make_states(Instruction *instruction, const CodeRow *rows) {
    bool is_last = instruction->row >= 0 && ends_wave(&rows[instruction->row]);
    int64_t shift = UNLIKELY(is_last) ? instruction->overlap - instruction->idle : instruction->overlap;
    bool never_runs = is_last || (instruction->row >= 0 && rows[instruction->row].facts.class_id == CLASS_BARRIER);
    instruction->time += shift;
    instruction->duration -= shift;
    instruction->stall =
        never_runs ? instruction->duration : min_i64(instruction->duration, max_i64(0, instruction->stall - shift));
    instruction->idle = is_last ? 0 : instruction->idle;
    instruction->overlap = 0;
}

/* What a matched instruction adds to its wave's life. */
static inline int64_t instruction_cycles(const Instruction *instruction) {
    return instruction->idle + instruction->duration - instruction->overlap;
}

static inline void cost_add(Cost *cost, const Instruction *instruction) {
    cost->hits++;
    cost->latency += instruction->duration;
    cost->stall += instruction->stall;
    cost->idle += instruction->idle;
    cost->overlap += instruction->overlap;
}
