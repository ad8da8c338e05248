#include "analysis/parts.h"

#include <stdalign.h>

/* Less work than on this many bytes of instructions does not pay for a thread. */
enum { PART_BYTES = 512 << 10 };

typedef struct {
    const PartWork *work;
    void *shared;
    VEC(WaveList) parts;
} Run;

typedef struct {
    void (*free_part)(void *part);
    bool ok;
    sqtt_error error;
    alignas(max_align_t) char part[];
} Outcome;

static int64_t bytes_of_wave(const Trace *trace, const Wave *wave) {
    const StoredWave *stored = trace->domain->stored;
    return stored ? (int64_t)stored[wave->id].piece.size : 0;
}

size_t part_of_simd(const Trace *trace, const WaveList *waves, size_t first) {
    (void)trace;
    size_t end = first + 1;
    while (end < waves->count && share_a_simd(waves->items[first], waves->items[end]))
        end++;
    return end - first;
}

size_t part_of_some_waves(const Trace *trace, const WaveList *waves, size_t first) {
    size_t end = first;
    for (int64_t bytes = 0; end < waves->count && bytes < PART_BYTES; end++)
        bytes += bytes_of_wave(trace, waves->items[end]);
    return end - first;
}

static void run_part(const void *shared, size_t number, void *result, void *worker) {
    const Run *run = shared;
    Outcome *outcome = result;
    outcome->free_part = run->work->free_part;
    outcome->ok = run->work->run(run->shared, &run->parts.items[number], worker, outcome->part, &outcome->error);
}

static void free_outcome(void *result) {
    Outcome *outcome = result;
    if (outcome->free_part)
        outcome->free_part(outcome->part);
}

static size_t aligned(size_t size) {
    return (size + alignof(max_align_t) - 1) / alignof(max_align_t) * alignof(max_align_t);
}

static bool merge_parts(const Trace *trace, Run *run, int threads, sqtt_error *err) {
    const PartWork *work = run->work;
    PrefetchPlan plan = {
        run->parts.count,           aligned(sizeof(Outcome) + work->part_size), run, run_part, free_outcome,
        aligned(work->worker_size), .free_scratch = work->free_worker};
    Prefetch *prefetch = prefetch_start(&plan, threads);
    bool ok = prefetch || fail_memory(err);
    for (size_t i = 0; ok && i < run->parts.count; i++) {
        Outcome *outcome = prefetch_next(prefetch);
        if (!outcome->ok)
            *err = outcome->error;
        ok = outcome->ok && work->merge(run->shared, &run->parts.items[i], outcome->part, err);
        domain_progress(trace->domain, 0);
    }
    prefetch_stop(prefetch);
    return ok;
}

bool run_parts(const Trace *trace, const WaveList *waves, PartSize *size, const PartWork *work, void *shared,
               bool is_serial, sqtt_error *err) {
    Run run = {work, shared, {0}};
    bool ok = true;
    for (size_t first = 0, count; ok && first < waves->count; first += count) {
        count = size(trace, waves, first);
        ok = vec_push(&run.parts, (WaveList){.items = waves->items + first, .count = count}) || fail_memory(err);
    }
    is_serial |= part_of_some_waves(trace, waves, 0) == waves->count;
    if (ok && run.parts.count)
        ok = merge_parts(trace, &run, is_serial ? 1 : trace->domain->decoding->jobs, err);
    vec_free(&run.parts);
    return ok;
}
