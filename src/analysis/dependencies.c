#include "analysis/dependencies.h"

/* A wait that lasts longer was held up, so its end is when its newest operation returned. */
enum { LONGEST_FREE_WAIT = 16 };

/* Where one wave's loads stand. A load clears both waits. */
typedef struct {
    int64_t in_flight;
    const CodeRow *last_wait; /* that retired a load */
    int64_t last_wait_end;
    const CodeRow *counted_wait; /* the last for a count of loads above 0 */
    int64_t counted_retired;
} Pipeline;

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
    bool waits_on_others = row->facts.counters.waits_on & (1U << COUNTER_DS | 1U << COUNTER_SCALAR);
    if (is_vector_load(awaited->code) && wait.duration > LONGEST_FREE_WAIT && !waits_on_others)
        awaited->latency = awaited->latency_bound;
}

static void retire_loads(Dependencies *dependencies, Pipeline *pipeline, const CodeRow *row, Instruction wait) {
    const WaitTracker *waits = &dependencies->waits;
    bool counts_loads = row->facts.counters.waits_on >> COUNTER_LOAD & 1;
    bool drains = counts_loads && !row->facts.counters.limits[COUNTER_LOAD];
    int64_t retired = 0;
    for (const Pending *done = waits->retired.items; done < waits->retired.items + waits->retired.count; done++) {
        retired += waits->rows[done->row].facts.counters.joins >> COUNTER_LOAD & 1;
        if (!is_vector_load(&waits->rows[done->row]) || !accesses_memory(&waits->rows[done->row]))
            continue;
        pipeline->in_flight--;
        pipeline->last_wait = row;
        pipeline->last_wait_end = wait.time + wait.duration;
        if (drains && pipeline->counted_wait) {
            dependencies->found.items[done->tag].counted_wait = pipeline->counted_wait;
            dependencies->found.items[done->tag].counted_retired = pipeline->counted_retired;
        }
    }
    if (counts_loads) {
        pipeline->counted_wait = drains ? NULL : row;
        pipeline->counted_retired = retired;
    }
}

static void issue_load(Dependency *load, Pipeline *pipeline) {
    load->in_flight = pipeline->in_flight++;
    if (pipeline->last_wait && load->issued != MISSING) {
        load->gap_wait = pipeline->last_wait;
        load->gap = max_i64(0, load->issued - pipeline->last_wait_end);
    }
    pipeline->last_wait = pipeline->counted_wait = NULL;
}

bool dependencies_follow(Dependencies *dependencies, const TracedWave *traced) {
    WaitTracker *waits = &dependencies->waits;
    waits->lists_retired = true;
    wait_tracker_begin_wave(waits, traced->instructions.rows);
    dependencies->found.count = 0;
    Pipeline pipeline = {0};
    InstructionWalk walk = traced->instructions;
    Instruction at;
    for (int64_t index = 0; next_instruction(&walk, &at); index++) {
        unsigned traits = at.row < 0 ? 0 : walk.traits[at.row];
        if (!(traits & (TRAIT_JOINS | TRAIT_WAITS)))
            continue;
        const CodeRow *row = &walk.rows[at.row];
        if (traits & TRAIT_JOINS)
            wait_tracker_join(waits, &row->facts.counters, (Pending){at.row, (uint32_t)dependencies->found.count});
        if (traits & TRAIT_WAITS) {
            wait_tracker_wait(waits, &row->facts.counters);
            if (waits->has_awaited)
                retire_operations(dependencies, row, at, index);
            if (pipeline.in_flight)
                retire_loads(dependencies, &pipeline, row, at);
        }
        if (!accesses_memory(row))
            continue;
        if (!vec_reserve(&dependencies->found, dependencies->found.count + 1))
            return false;
        /* It names every field, and is made in its place: clearing or copying it took a third of the time. */
        Dependency *operation = &dependencies->found.items[dependencies->found.count++];
        *operation =
            (Dependency){.wave = traced->wave,
                         .code = row,
                         .wait = NULL,
                         .gap_wait = NULL,
                         .counted_wait = NULL,
                         .time = at.time,
                         .wait_time = MISSING,
                         .issued = dependencies->has_stalls ? at.time + min_i64(at.stall, at.duration) : MISSING,
                         .issue_end = at.time + at.duration,
                         .cover = MISSING,
                         .is_certain = MISSING,
                         .latency_bound = MISSING,
                         .waited = MISSING,
                         .index = index,
                         .wait_index = MISSING,
                         .bytes = bytes_of_row(row, dependencies->wave_sizes),
                         .latency = MISSING,
                         .in_flight = MISSING,
                         .gap = MISSING,
                         .counted_retired = MISSING};
        if (is_vector_load(row))
            issue_load(operation, &pipeline);
    }
    return !waits->failed;
}

void dependencies_free(Dependencies *dependencies) {
    wait_tracker_free(&dependencies->waits);
    vec_free(&dependencies->found);
}
