#include "analysis/dependencies.h"

static bool accesses_memory(const CodeRow *row) {
    return row->facts.unit < UNIT_VECTOR && row->facts.counters.joins;
}

static void note_wait(Dependencies *dependencies, Pending done, const CodeRow *row, Instruction wait, int64_t index) {
    if (!accesses_memory(&dependencies->waits.rows[done.row]))
        return;
    Dependency *found = &dependencies->found.items[done.tag];
    found->wait = row;
    found->wait_time = wait.time;
    found->wait_index = index;
    found->cover = max_i64(0, wait.time - found->issue_end);
    found->latency_bound = found->issued == MISSING ? MISSING : wait.time + wait.duration - found->issued;
    found->waited = max_i64(found->waited, 0);
    found->is_certain = is_surely_retired(&dependencies->waits, done);
}

/* A flat access can be waited for again after it has left one of its queues. The longer wait is then its own. */
static void retire_operations(Dependencies *dependencies, const CodeRow *row, Instruction wait, int64_t index) {
    const WaitTracker *waits = &dependencies->waits;
    for (size_t i = 0; i < waits->retired.count; i++)
        note_wait(dependencies, waits->retired.items[i], row, wait, index);
    if (!accesses_memory(&waits->rows[waits->awaited.row]))
        return;
    Dependency *awaited = &dependencies->found.items[waits->awaited.tag];
    if (wait.duration > awaited->waited)
        note_wait(dependencies, waits->awaited, row, wait, index);
    awaited->waited += wait.duration;
}

bool dependencies_follow(Dependencies *dependencies, const TracedWave *traced) {
    WaitTracker *waits = &dependencies->waits;
    wait_tracker_begin_wave(waits, traced->instructions.rows);
    dependencies->found.count = 0;
    InstructionWalk walk = traced->instructions;
    Instruction at;
    for (int64_t index = 0; next_instruction(&walk, &at); index++) {
        waits->tag = (uint32_t)dependencies->found.count;
        wait_tracker_step(waits, at.row);
        if (waits->has_awaited)
            retire_operations(dependencies, &walk.rows[at.row], at, index);
        if (at.row < 0 || !accesses_memory(&walk.rows[at.row]))
            continue;
        Dependency operation = {.wave = traced->wave,
                                .code = &walk.rows[at.row],
                                .time = at.time,
                                .wait_time = MISSING,
                                .issued = dependencies->has_stalls ? at.time + min_i64(at.stall, at.duration) : MISSING,
                                .issue_end = at.time + at.duration,
                                .cover = MISSING,
                                .is_certain = MISSING,
                                .latency_bound = MISSING,
                                .waited = MISSING,
                                .index = index,
                                .wait_index = MISSING};
        if (!vec_push(&dependencies->found, operation))
            return false;
    }
    return !waits->failed;
}

void dependencies_free(Dependencies *dependencies) {
    wait_tracker_free(&dependencies->waits);
    vec_free(&dependencies->found);
}
