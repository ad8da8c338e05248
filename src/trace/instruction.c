#include "trace/instruction.h"

Instruction take_any_instruction(InstructionWalk *walk) {
    PackedInstruction packed = *walk->next++;
    int64_t step = packed.step;
    Instruction taken = {.stall = packed_stall(packed),
                         .duration = packed_duration(packed),
                         .row = walk->row + packed.hop,
                         .category = packed_category(packed)};
    if (taken.category == WIDE_CATEGORY) {
        const PackedInstruction *numbers = walk->next;
        walk->next += MOST_PACKED_PER_INSTRUCTION - 1;
        taken.row = packed.step ? packed.step : (int32_t)numbers[0].halves[0];
        taken.line = taken.row == NO_ROW ? numbers[0].halves[0] : 0;
        taken.category = numbers[0].halves[1];
        step = numbers[1].wide;
        taken.stall = numbers[2].wide;
        taken.duration = numbers[3].wide;
    }
    taken.time = walk->time += step;
    if (taken.row >= 0) {
        taken.line = (uint32_t)walk->rows[taken.row].line;
        taken.continues = taken.row == walk->row && walk->rows[taken.row].facts.class_id == CLASS_BARRIER;
    }
    walk->row = taken.row;
    if (taken.row == UNMATCHED_ROW)
        taken.idle = MISSING;
    else
        note_time(walk, &taken);
    return taken;
}

Instruction take_any_execution(InstructionWalk *walk) {
    int64_t reached = walk->reached;
    Instruction taken = take_any_instruction(walk);
    if (taken.row < 0)
        return taken;
    int64_t start = taken.time, stop = start + taken.duration;
    if (walk->next == walk->end) {
        if (ends_wave(&walk->rows[taken.row]) && !taken.stall)
            start -= taken.idle;
    } else if (walk->rows[taken.row].facts.class_id == CLASS_BARRIER) {
        InstructionWalk ahead = *walk;
        Instruction rest = take_any_instruction(&ahead);
        if (rest.continues) {
            *walk = ahead;
            start += min_i64(taken.stall, taken.duration);
            stop = max_i64(stop, rest.time + rest.duration);
            taken.stall = stop - start;
        }
    }
    taken.idle = max_i64(0, start - reached);
    taken.time = start;
    taken.duration = stop - start;
    return taken;
}
