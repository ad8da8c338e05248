#include "analysis/residency.h"

#include <math.h>

#include "analysis/clock.h"
#include "base/intervals.h"
#include "base/sort.h"

const char *const RESIDENCY_SCOPE_NAMES[] = {"se", "cu", "simd", "kernel", NULL};

typedef struct {
    const Wave *wave;
    int64_t time;
    int change;
} Event;

typedef VEC(Event) Events;

static uint64_t scope_key(const Wave *wave, ResidencyScope scope) {
    if (scope == PER_KERNEL)
        return wave->kernel_name ? wave->kernel_name->id : 0;
    return (uint64_t)wave->se << PLACE_BITS |
           place_of(scope == PER_SE ? 0 : (uint64_t)wave->cu, scope == PER_SIMD ? (uint64_t)wave->simd : 0, 0);
}

static Interval extent_of(const Engine *engine) {
    Interval extent = {MISSING, 0};
    for (const Slot *slot = engine->slots.items; slot && slot < engine->slots.items + engine->slots.count; slot++) {
        const Wave *latest = &slot->waves[slot->count - 1];
        extent = (Interval){min_known(extent.start, slot->waves->start),
                            max_i64(extent.stop, max_i64(latest->start, latest->stop))};
    }
    return extent;
}

/* Failing clock pairs, the engines are taken to start together, as they nearly do; their clocks can be far apart. */
static int64_t aligned(const EngineClock *clock, int64_t first_launch, int64_t cycle) {
    const long double far = (long double)MAX_CYCLE / 2;
    if (clock->clock->kind != CLOCK_FROM_PAIRS)
        return cycle - first_launch;
    return llroundl(fmaxl(-far, fminl(far, clock_exact_ns(clock, cycle) / clock->clock->ns_per_cycle)));
}

static bool add_events(Trace *trace, const Engine *engine, const Selection *selection, bool aligns, Events *events) {
    Clock clock = clock_of(trace, 0, !aligns);
    EngineClock own = clock_of_engine(&clock, engine->se);
    Interval extent = extent_of(engine);
    int64_t origin = aligns ? extent.start : 0;
    for (const Slot *slot = engine->slots.items; slot && slot < engine->slots.items + engine->slots.count; slot++) {
        for (Wave *wave = slot->waves; wave < slot->waves + slot->count; wave++) {
            Step step = wave->is_launched ? selection->takes_wave(selection, trace, wave) : STEP_END;
            int64_t stop = wave->stop != MISSING                  ? wave->stop
                           : wave + 1 < slot->waves + slot->count ? wave[1].start
                                                                  : extent.stop;
            if (step == STEP_FAILED ||
                (step == STEP_MORE &&
                 !(vec_push(events, (Event){wave, aligned(&own, origin, wave->start), 1}) &&
                   vec_push(events, (Event){wave, aligned(&own, origin, max_i64(stop, wave->start)), -1}))))
                return false;
        }
    }
    return true;
}

static bool add_steps(const Events *events, ResidencyScope scope, bool per_dispatch, ResidencySteps *steps) {
    Keyed *order = new_array(Keyed, events->count);
    for (size_t i = 0; order && i < events->count; i++)
        order[i] = (Keyed){signed_key(events->items[i].time), i};
    bool ok = order && sort_keyed(order, events->count);
    for (size_t i = 0; ok && i < events->count; i++) {
        const Wave *wave = events->items[order[i].index].wave;
        order[i].key = (per_dispatch ? (uint64_t)wave->dispatch << 32 : 0) | scope_key(wave, scope);
    }
    ok = ok && sort_keyed(order, events->count);
    for (size_t i = 0; ok && i < events->count; i++) {
        const Event *event = &events->items[order[i].index];
        ResidencyStep *last = i && order[i].key == order[i - 1].key ? vec_last(steps) : NULL;
        ResidencyStep step = {event->wave, event->time, (last ? last->waves : 0) + event->change, 0};
        if (last && last->time == event->time) {
            last->waves = step.waves;
            continue;
        }
        if (last)
            last->duration = event->time - last->time;
        ok = vec_push(steps, step);
    }
    free(order);
    return ok;
}

bool residency_compute(Trace *trace, const Selection *selection, ResidencyScope scope, bool per_dispatch,
                       ResidencySteps *steps, sqtt_error *err) {
    Events events = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < trace->engines.count; i++) {
        const Engine *engine = &trace->engines.items[i];
        if (selection->takes_engine(selection, engine->se))
            ok = add_events(trace, engine, selection, scope == PER_KERNEL, &events);
        if (ok && (scope != PER_KERNEL || i + 1 == trace->engines.count)) {
            ok = add_steps(&events, scope, per_dispatch, steps);
            events.count = 0;
        }
    }
    vec_free(&events);
    return ok || fail_memory(err);
}
