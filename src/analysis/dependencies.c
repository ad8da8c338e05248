#include "analysis/dependencies.h"

bool dependencies_start(Dependencies *dependencies, const Trace *trace) {
    wait_tracker_free(&dependencies->waits);
    dependencies->has_stalls = trace->index.has.stalls;
    return wait_tracker_start(&dependencies->waits, trace, RETIRE_SURELY);
}

/* Until it is retired, an operation's `cover` holds the end of its issue. */
static void retire_operations(Dependencies *dependencies, const CodeRow *row, Instruction wait, int64_t index) {
    const WaitTracker *waits = &dependencies->waits;
    for (const Operation *done = waits->retired.items; done < waits->retired.items + waits->retired.count; done++) {
        if (waits->rules[done->row].awaited == AWAITED_NOTHING)
            continue;
        Dependency *found = &dependencies->found.items[done->tag];
        found->wait = row;
        found->wait_time = wait.time;
        found->wait_index = index;
        found->cover = max_i64(0, wait.time - found->cover);
        found->latency_bound = found->issued == MISSING ? MISSING : wait.time + wait.duration - found->issued;
        found->waited = done->tag == waits->awaited.tag && done->row == waits->awaited.row ? wait.duration : 0;
    }
}

bool dependencies_follow(Dependencies *dependencies, const TracedWave *traced) {
    WaitTracker *waits = &dependencies->waits;
    wait_tracker_begin_wave(waits);
    dependencies->found.count = 0;
    InstructionWalk walk = traced->instructions;
    Instruction at;
    for (int64_t index = 0; next_instruction(&walk, &at); index++) {
        if (at.row < 0 || !waits->rules[at.row].has_effect)
            continue;
        waits->tag = (uint32_t)dependencies->found.count;
        wait_tracker_step(waits, &at);
        if (waits->retired.count)
            retire_operations(dependencies, &walk.rows[at.row], at, index);
        if (waits->rules[at.row].awaited == AWAITED_NOTHING)
            continue;
        Dependency operation = {.wave = traced->wave,
                                .code = &walk.rows[at.row],
                                .time = at.time,
                                .wait_time = MISSING,
                                .issued = dependencies->has_stalls ? at.time + min_i64(at.stall, at.duration) : MISSING,
                                .cover = at.time + at.duration,
                                .latency_bound = MISSING,
                                .waited = MISSING,
                                .index = index,
                                .wait_index = MISSING};
        if (!vec_push(&dependencies->found, operation))
            return false;
    }
    for (size_t i = 0; i < dependencies->found.count; i++)
        if (!dependencies->found.items[i].wait)
            dependencies->found.items[i].cover = MISSING;
    return !waits->failed;
}

void dependencies_free(Dependencies *dependencies) {
    wait_tracker_free(&dependencies->waits);
    vec_free(&dependencies->found);
}
