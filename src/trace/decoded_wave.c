#include "trace/decoded_wave.h"

InstructionWalk walk_of_wave(const Trace *trace, WaveContents contents, const WaveFacts *facts) {
    if (!contents.packed_count)
        return (InstructionWalk){0};
    return (InstructionWalk){.next = contents.packed,
                             .end = contents.packed + contents.packed_count,
                             .rows = trace->code.rows.items,
                             .traits = trace->code.traits,
                             .reached = facts->begin,
                             .row = NO_ROW,
                             .overlaps = trace->generation->durations_overlap};
}

WaveContents contents_of_wave(const DecodedWave *wave) {
    return (WaveContents){wave->instructions.items, wave->links.items, wave->instructions.count, wave->links.count};
}

enum { RUN = 128 };

/* Takes RUN instructions at once, if all are listed and short and each ends no earlier than the one before: idle is
 * then simply the gap to that one. The loop has no branch, so that the compiler can use vectors. */
VECTORISED static bool add_plain_run(InstructionWalk *walk, Cost *total) {
    const PackedInstruction *run = walk->next;
    int32_t steps = 0, hops = 0, latency = 0, stall = 0, idle = 0, signs = 0;
    for (int i = 0; i < RUN; i++) {
        uint32_t sizes = run[i].halves[1];
        int32_t step = (int32_t)(run[i].halves[0] << 16) >> 16, duration = (int32_t)(sizes >> DURATION_SHIFT);
        int32_t own_stall = (int32_t)(sizes >> CATEGORY_BITS & ((1 << STALL_BITS) - 1));
        int32_t gap = step - (int32_t)(run[i - 1].halves[1] >> DURATION_SHIFT);
        signs |= (duration - own_stall) | (gap + duration) | (WIDE_CATEGORY - 1 - (int32_t)(sizes & WIDE_CATEGORY));
        steps += step;
        hops += (int32_t)run[i].halves[0] >> 16;
        latency += duration;
        stall += own_stall;
        idle += gap > 0 ? gap : 0;
    }
    if (signs < 0)
        return false;
    *total = (Cost){total->hits + RUN, total->latency + latency, total->stall + stall, total->idle + idle, 0};
    walk->next += RUN;
    walk->time += steps;
    walk->row += hops;
    walk->reached = walk->time + packed_duration(run[RUN - 1]);
    return true;
}

/* Gives whether the last one is plain, and ends last. */
static bool add_one_by_one(InstructionWalk *walk, size_t count, WaveFacts *facts, bool has_code) {
    InstructionWalk own = *walk;
    const PackedInstruction *last = NULL;
    Cost total = facts->total;
    Instruction instruction = {0};
    own.overlaps = false; /* nobody asks for a whole wave's, and this loop is the faster for it */
    while (count-- && (last = own.next, next_instruction(&own, &instruction))) {
        if (UNLIKELY(instruction.row == UNMATCHED_ROW)) {
            add_fault(&facts->unmatched, instruction.time);
            continue;
        }
        if (UNLIKELY(instruction.row == NO_ROW) && has_code)
            add_fault(&facts->unknown_line, instruction.time);
        if (UNLIKELY(instruction.stall > instruction.duration))
            add_fault(&facts->stall_above_duration, instruction.time);
        cost_add(&total, &instruction);
    }
    facts->total = total;
    *walk = own;
    return own.next == last + 1 && instruction.row >= 0 && own.reached == own.time + instruction.duration;
}

void wave_add_up(DecodedWave *wave, const Trace *trace) {
    InstructionWalk walk = walk_of_wave(trace, contents_of_wave(wave), &wave->facts);
    /* On RDNA a long instruction often outlasts the next. */
    for (size_t count = trace->generation->durations_overlap ? SIZE_MAX : 2; walk.next != walk.end; count = RUN)
        for (bool may_run = add_one_by_one(&walk, count, &wave->facts, trace->code.present); may_run;)
            may_run = walk.end - walk.next >= RUN && add_plain_run(&walk, &wave->facts.total);
}

/* A loop repeats its links in the same order, so the one after the last is tried first. */
bool wave_merge_links(WaitLinks *links, IntMap *numbers) {
    size_t kept = 0, number = 0;
    intmap_clear(numbers);
    for (size_t i = 0; i < links->count; i++) {
        WaitLink link = links->items[i];
        uint64_t key = (uint64_t)link.wait << 32 | link.load;
        bool follows =
            number < kept && links->items[number].wait == link.wait && links->items[number].load == link.load;
        number = follows ? number + 1 : intmap_get(numbers, key);
        if (number) {
            links->items[number - 1].count += link.count;
            continue;
        }
        links->items[kept++] = link;
        if (!intmap_put(numbers, key, kept))
            return false;
    }
    links->count = kept;
    return true;
}
