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

/* One instruction in 8 bytes. One that does not fit is wide: four more of these follow it, and hold its numbers. */
typedef union {
    struct {
        int16_t step;   /* its time less that of the one before */
        int16_t hop;    /* likewise its row. It is 0 for all that are wide or have no row, so one test finds the rest */
        uint32_t sizes; /* from the lowest bit: its category, stall and duration */
    };
    uint32_t halves[2];
    int64_t wide;
} PackedInstruction;

enum { CATEGORY_BITS = 5, STALL_BITS = 13, DURATION_SHIFT = CATEGORY_BITS + STALL_BITS };
enum { WIDE_CATEGORY = (1 << CATEGORY_BITS) - 1, MOST_PACKED_PER_INSTRUCTION = 5 };

static inline uint32_t packed_category(PackedInstruction packed) {
    return packed.sizes & WIDE_CATEGORY;
}

static inline uint32_t packed_stall(PackedInstruction packed) {
    return packed.sizes >> CATEGORY_BITS & ((1 << STALL_BITS) - 1);
}

static inline uint32_t packed_duration(PackedInstruction packed) {
    return packed.sizes >> DURATION_SHIFT;
}

/* Appends at `next`, which must have room. With the rest zeroed, it begins a wave. */
typedef struct {
    PackedInstruction *next;
    int64_t last_time;
    int32_t following_row; /* the last one's row, plus 1 */
    const Code *code;
} InstructionPacker;

/* `line` is kept only if `row` is NO_ROW. */
static inline __attribute__((always_inline)) void pack_at_row(InstructionPacker *packer, int64_t time, int64_t stall,
                                                              int64_t duration, uint32_t category, int32_t row,
                                                              uint32_t line) {
    int64_t step = time - packer->last_time, hop = (int64_t)row - packer->following_row + 1;
    packer->last_time = time;
    packer->following_row = row + 1;
    if (LIKELY(step == (int16_t)step && hop == (int16_t)hop && !((stall | duration) >> STALL_BITS) &&
               category < WIDE_CATEGORY && (LIKELY(row >= 0) || (!hop && !line)))) {
        uint32_t sizes = (uint32_t)(duration << DURATION_SHIFT | stall << CATEGORY_BITS) | category;
        *packer->next++ = (PackedInstruction){{(int16_t)step, (int16_t)hop, sizes}};
        return;
    }
    *packer->next++ = (PackedInstruction){{(int16_t)(row < 0 ? row : 0), 0, WIDE_CATEGORY}};
    *packer->next++ = (PackedInstruction){.halves = {row < 0 ? line : (uint32_t)row, category}};
    (packer->next++)->wide = step;
    (packer->next++)->wide = stall;
    (packer->next++)->wide = duration;
}

static inline void pack_instruction(InstructionPacker *packer, int64_t time, int64_t stall, int64_t duration,
                                    uint32_t category, uint32_t line) {
    pack_at_row(packer, time, stall, duration, category, code_row_of_line(packer->code, line), line);
}

/* A position among the instructions of one wave. A copy walks on by itself. A zeroed one is at its end. */
typedef struct {
    const PackedInstruction *next, *end;
    const CodeRow *rows;
    const uint8_t *traits; /* of those */
    int64_t time;
    int64_t reached; /* the cycle up to which the wave's time is accounted for */
    int32_t row;     /* of the last one */
    bool overlaps;
} InstructionWalk;

/* This defines idle: the time from the wave's begin, or from the latest end of a matched instruction, to the next. */
static inline __attribute__((always_inline)) void note_time(InstructionWalk *walk, Instruction *instruction) {
    instruction->idle = max_i64(0, instruction->time - walk->reached);
    instruction->overlap =
        UNLIKELY(walk->overlaps) ? min_i64(instruction->duration, max_i64(0, walk->reached - instruction->time)) : 0;
    walk->reached = max_i64(walk->reached, instruction->time + instruction->duration);
}

/* For one that has a hop. It is always inlined, so that a caller pays only for the members that it reads. */
static inline __attribute__((always_inline)) void take_usual(InstructionWalk *walk, Instruction *instruction) {
    PackedInstruction packed = *walk->next++;
    instruction->time = walk->time += packed.step;
    instruction->row = walk->row += packed.hop;
    if (instruction->row < 0)
        __builtin_unreachable();
    instruction->stall = packed_stall(packed);
    instruction->duration = packed_duration(packed);
    instruction->category = packed_category(packed);
    instruction->line = (uint32_t)walk->rows[instruction->row].line;
    instruction->continues = false;
    note_time(walk, instruction);
}

/* These take the next one, whatever it is. */
typedef Instruction InstructionTaker(InstructionWalk *walk);
Instruction take_any_instruction(InstructionWalk *walk);
Instruction take_any_execution(InstructionWalk *walk);

/* Through a copy, so that the caller's walk can stay in registers. */
static inline __attribute__((always_inline)) bool take_unusual(InstructionWalk *walk, Instruction *instruction,
                                                               InstructionTaker *take) {
    if (walk->next == walk->end)
        return false;
    InstructionWalk own = *walk;
    *instruction = take(&own);
    walk->next = own.next;
    walk->time = own.time;
    walk->reached = own.reached;
    walk->row = own.row;
    return true;
}

/* Gives the rows as the decoder wrote them. */
static inline __attribute__((always_inline)) bool next_instruction(InstructionWalk *walk, Instruction *instruction) {
    if (UNLIKELY(walk->next == walk->end || !walk->next->hop))
        return take_unusual(walk, instruction, take_any_instruction);
    take_usual(walk, instruction);
    return true;
}

/* It has a row, is not the last, and no second row can follow it. */
static inline bool is_usual_execution(const InstructionWalk *walk) {
    return (uintptr_t)walk->next + sizeof *walk->next < (uintptr_t)walk->end && walk->next[0].hop && walk->next[1].hop;
}

/* Like next_instruction, but the same whichever decoder wrote the rows: a barrier is one instruction from its issue to
 * its release, and an s_endpgm that did not stall begins where the instruction before it ended. */
static inline __attribute__((always_inline)) bool next_execution(InstructionWalk *walk, Instruction *instruction) {
    if (UNLIKELY(!is_usual_execution(walk)))
        return take_unusual(walk, instruction, take_any_execution);
    take_usual(walk, instruction);
    return true;
}

/* The next execution, if it is a usual one and its row has none of these marks. A loop over those alone calls nothing,
 * and so keeps its state in registers. */
static inline __attribute__((always_inline)) bool next_unmarked(InstructionWalk *walk, Instruction *instruction,
                                                                const uint8_t *marks, unsigned mask) {
    if (!is_usual_execution(walk) || marks[walk->row + walk->next->hop] & mask)
        return false;
    take_usual(walk, instruction);
    return true;
}

/* Passes over executions that simply follow the order of the code, and gives how many. All later times are wrong. */
static inline uint32_t skip_straight_code(InstructionWalk *walk) {
    const PackedInstruction *first = walk->next;
    while (walk->row >= 0 && is_usual_execution(walk) && walk->next->hop == 1)
        walk->next++;
    walk->row += (int32_t)(walk->next - first);
    return (uint32_t)(walk->next - first);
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
