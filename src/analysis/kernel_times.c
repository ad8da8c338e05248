#include "analysis/kernel_times.h"

#include <math.h>

#include "base/intervals.h"
#include "base/sort.h"

/* The kernel of a published capture leaves its engine empty for 3% of its time. */
enum { MOST_EMPTY_PERCENT = 10 };

/* One dispatch on one engine. */
typedef struct {
    KernelTime *time;
    int64_t start, stop, last_start, first_stop;
    Intervals lives; /* of its waves, if it has no record */
    bool counts;     /* it is not what was left over from earlier work */
} Stay;

typedef struct {
    const Trace *trace;
    KernelTimes *result;
    VEC(Stay) stays; /* on the engine in hand */
    IntMap numbers;  /* positions in those, from 1, by dispatch */
    int64_t time_mask;
} Timing;

static void note_fault(KernelTime *time, TimeFault fault) {
    if (!time->fault || fault < time->fault)
        time->fault = fault;
}

static bool count_waves(Trace *trace, const Selection *selection, KernelTimes *result) {
    const Wave *last_launched = NULL, **last_traced = new_array(const Wave *, trace->dispatches.count);
    Step step = last_traced ? STEP_END : STEP_FAILED;
    for (size_t i = 0; step != STEP_FAILED && i < trace->waves.count; i++) {
        Wave *wave = &trace->waves.items[i];
        KernelTime *time = &result->times[wave->dispatch - 1];
        time->has_waves = true;
        if (!selection->takes_engine(selection, wave->se))
            continue;
        if (wave->is_launched) {
            result->simds += !last_launched || !share_a_simd(last_launched, wave);
            last_launched = wave;
            time->cus += !time->last_launched || !share_a_cu(time->last_launched, wave);
            time->last_launched = wave;
        } else {
            note_fault(time, TIME_LACKS_LAUNCHES);
        }
        if ((step = selection->takes_wave(selection, trace, wave)) != STEP_MORE)
            continue;
        time->selected++;
        time->listed += wave->id != NO_WAVE_ID;
        if (wave->is_traced) {
            const Wave **last = &last_traced[wave->dispatch - 1];
            time->traced++;
            time->simds += !*last || !share_a_simd(*last, wave);
            *last = wave;
        }
    }
    free((void *)last_traced);
    return step != STEP_FAILED;
}

static bool add_launch(Timing *timing, const Wave *wave) {
    const Dispatch *dispatch = &timing->trace->dispatches.items[wave->dispatch - 1];
    KernelTime *time = &timing->result->times[wave->dispatch - 1];
    int64_t start = wave->start & timing->time_mask;
    int64_t stop = (wave->stop == MISSING ? wave->start : wave->stop) & timing->time_mask;
    uint64_t number = intmap_get(&timing->numbers, wave->dispatch);
    if (!number || !timing->stays.count) {
        Stay stay = {time,  start,     stop,
                     start, INT64_MAX, .counts = dispatch->is_recorded || wave->kernel_name || time->listed};
        number = timing->stays.count + 1;
        if (!vec_push(&timing->stays, stay) || !intmap_put(&timing->numbers, wave->dispatch, number))
            return false;
    }
    Stay *stay = &timing->stays.items[number - 1];
    stay->start = min_i64(stay->start, start);
    stay->stop = max_i64(stay->stop, stop);
    stay->last_start = max_i64(stay->last_start, start);
    time->launched++;
    if (wave->is_retired)
        stay->first_stop = min_i64(stay->first_stop, stop);
    else
        note_fault(time, TIME_LACKS_RETIRE);
    /* This is how a decoder lists a wave that was there before the trace began. */
    if (!wave->start && !wave->kernel_name)
        note_fault(time, TIME_LACKS_START);
    return dispatch->is_recorded || intervals_add(&stay->lives, start, stop);
}

/* Each stay is twice in `edges`, in time order: at its start with an even index, and at its stop with an odd one. */
static void share_cycles(const Stay *stays, const Keyed *edges, size_t count, long double *began) {
    long double share = 0; /* what a dispatch would have got if it had run all along */
    int64_t running = 0, selected = 0;
    const Stay *latest = NULL;
    for (size_t i = 0; i < count; i++) {
        const Stay *stay = &stays[edges[i].index / 2];
        KernelTime *time = stay->time;
        if (selected)
            share += (long double)(edges[i].key - edges[i - 1].key) / (long double)selected;
        int change = edges[i].index % 2 ? -1 : 1;
        if (change < 0) {
            time->busy = max_i64(time->busy, llroundl(share - began[edges[i].index / 2]));
        } else {
            began[edges[i].index / 2] = share;
            if (running && latest)
                latest->time->is_overlapped = time->is_overlapped = true;
            latest = stay;
        }
        running += change;
        selected += time->selected ? change : 0;
    }
}

static bool find_busy_times(const Timing *timing) {
    size_t count = 0;
    Keyed *edges = new_array(Keyed, 2 * timing->stays.count);
    long double *began = new_array(long double, timing->stays.count);
    /* The sort is stable, and a dispatch that begins as another ends does not overlap it. */
    for (int is_stop = 2; edges && is_stop--;) {
        for (size_t i = 0; i < timing->stays.count; i++) {
            const Stay *stay = &timing->stays.items[i];
            if (stay->counts && stay->stop > stay->start)
                edges[count++] = (Keyed){(uint64_t)(is_stop ? stay->stop : stay->start), 2 * i + (size_t)is_stop};
        }
    }
    bool ok = edges && began && sort_keyed(edges, count);
    if (ok)
        share_cycles(timing->stays.items, edges, count, began);
    free(edges);
    free(began);
    return ok;
}

static bool finish_engine(Timing *timing) {
    bool ok = find_busy_times(timing);
    for (size_t i = 0; i < timing->stays.count; i++) {
        Stay *stay = &timing->stays.items[i];
        KernelTime *time = stay->time;
        time->engines++;
        time->cycles = max_i64(time->cycles, stay->stop - stay->start);
        time->busy = stay->counts ? max_i64(time->busy, 0) : time->cycles;
        time->has_queued |= stay->last_start >= stay->first_stop;
        ok = ok && intervals_unite(&stay->lives);
        time->held = max_i64(time->held, intervals_length(&stay->lives));
        vec_free(&stay->lives);
    }
    timing->stays.count = 0;
    intmap_clear(&timing->numbers);
    return ok;
}

static bool time_engines(const Trace *trace, const Selection *selection, KernelTimes *result) {
    /* Traced waves have finer times than coarse launches, but a kernel's must not depend on which were traced. */
    Timing timing = {trace, result, .time_mask = trace->has_coarse_launches ? ~INT64_C(7) : ~INT64_C(0)};
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < trace->waves.count; first = end) {
        const Wave *waves = trace->waves.items;
        bool is_taken = selection->takes_engine(selection, waves[first].se);
        for (; end < trace->waves.count && waves[end].se == waves[first].se; end++)
            if (ok && is_taken && waves[end].is_launched)
                ok = add_launch(&timing, &waves[end]);
        ok = finish_engine(&timing) && ok;
    }
    vec_free(&timing.stays);
    intmap_free(&timing.numbers);
    return ok;
}

static void judge_times(const Trace *trace, const Selection *selection, KernelTimes *result) {
    bool is_cut = false, lost_data = false;
    for (size_t i = 0; i < trace->traced_engines.count; i++) {
        const TracedEngine *engine = &trace->traced_engines.items[i];
        if (!selection->takes_engine(selection, engine->se))
            continue;
        result->engines++;
        is_cut |= engine->is_cut;
        lost_data |= engine->lost_data && !engine->is_cut;
    }
    for (size_t i = 0; i < trace->dispatches.count; i++) {
        KernelTime *time = &result->times[i];
        if (is_cut || lost_data)
            note_fault(time, lost_data ? TIME_LOST_DATA : TIME_IS_CUT);
        if (!time->has_waves)
            note_fault(time, TIME_LACKS_WAVES);
        time->is_uncertain =
            !trace->dispatches.items[i].is_recorded && !time->fault &&
            (long double)(time->cycles - time->held) * 100 > (long double)time->cycles * MOST_EMPTY_PERCENT;
    }
}

bool kernel_times_compute(Trace *trace, const Selection *selection, KernelTimes *result) {
    *result = (KernelTimes){.times = new_array(KernelTime, trace->dispatches.count)};
    for (size_t i = 0; result->times && i < trace->dispatches.count; i++)
        result->times[i].cycles = result->times[i].busy = MISSING;
    if (!result->times || !count_waves(trace, selection, result) || !time_engines(trace, selection, result))
        return false;
    judge_times(trace, selection, result);
    return true;
}
