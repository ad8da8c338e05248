#include "analysis/kernel_times.h"

/* Of one kernel, on the engine of its last wave. */
typedef struct {
    int se;
    int64_t first, last;
    const Wave *last_traced;
} Span;

typedef struct {
    KernelTimes *times;
    VEC(Span) spans; /* one for each of those */
    IntMap numbers;  /* from 1, by name */
    int64_t time_mask;
} Timing;

static void note_fault(KernelTime *time, TimeFault fault) {
    if (!time->fault || fault < time->fault)
        time->fault = fault;
}

static void add_launch(const Timing *timing, const Wave *wave, KernelTime *time, Span *span) {
    int64_t start = wave->start & timing->time_mask;
    int64_t stop = (wave->stop == MISSING ? wave->start : wave->stop) & timing->time_mask;
    if (!time->launched++ || span->se != wave->se) {
        *span = (Span){wave->se, start, stop, span->last_traced};
        time->engines++;
    }
    span->first = min_i64(span->first, start);
    span->last = max_i64(span->last, stop);
    time->cycles = max_i64(time->cycles, span->last - span->first);
    if (!wave->is_retired)
        note_fault(time, TIME_LACKS_RETIRE);
    /* This is how a decoder lists a wave that was there before the trace began. */
    if (!wave->start && !wave->kernel_name)
        note_fault(time, TIME_LACKS_START);
}

static bool add_wave(Timing *timing, Trace *trace, const Selection *selection, Wave *wave) {
    uint64_t key = wave->kernel_name ? wave->kernel_name->id : 0, number = intmap_get(&timing->numbers, key);
    if (!number || !timing->spans.count) {
        number = timing->times->count + 1;
        if (!vec_push(timing->times, (KernelTime){.kernel = wave->kernel_name, .cycles = MISSING}) ||
            !vec_push(&timing->spans, (Span){0}) || !intmap_put(&timing->numbers, key, number))
            return false;
    }
    KernelTime *time = &timing->times->items[number - 1];
    Span *span = &timing->spans.items[number - 1];
    if (wave->is_launched)
        add_launch(timing, wave, time, span);
    else
        note_fault(time, TIME_LACKS_LAUNCHES);
    Step step = selection->takes_wave(selection, trace, wave);
    time->selected += step == STEP_MORE;
    if (step != STEP_MORE || wave->id == NO_WAVE_ID)
        return step != STEP_FAILED;
    time->listed++;
    if (wave->is_traced) {
        time->traced++;
        time->simds += !span->last_traced || !share_a_simd(span->last_traced, wave);
        span->last_traced = wave;
    }
    return true;
}

bool kernel_times_compute(Trace *trace, const Selection *selection, KernelTimes *times) {
    /* Traced waves have finer times than coarse launches, but a kernel's must not depend on which were traced. */
    Timing timing = {.times = times, .time_mask = trace->has_coarse_launches ? ~INT64_C(7) : ~INT64_C(0)};
    bool ok = true, lost_data = false;
    for (size_t i = 0; i < trace->engines.count; i++)
        lost_data |=
            trace->engines.items[i].lost_data && selection->takes_engine(selection, trace->engines.items[i].se);
    for (size_t i = 0; ok && i < trace->waves.count; i++)
        if (selection->takes_engine(selection, trace->waves.items[i].se))
            ok = add_wave(&timing, trace, selection, &trace->waves.items[i]);
    for (size_t i = 0; lost_data && i < times->count; i++)
        note_fault(&times->items[i], TIME_LOST_DATA);
    vec_free(&timing.spans);
    intmap_free(&timing.numbers);
    return ok;
}
