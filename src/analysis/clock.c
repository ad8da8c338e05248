#include "analysis/clock.h"

#include <math.h>

static long double ticks_to_ns(const Clock *clock, long double ticks) {
    return ticks * 1e9L / (long double)clock->realtime->frequency;
}

Clock clock_of(const Trace *trace, double ghz, bool in_cycles) {
    Clock clock = {.realtime = &trace->index.realtime, .first_tick = INT64_MAX, .ns_per_cycle = 1};
    const ClockPair *pairs = trace->index.realtime.pairs.items;
    long double cycles = 0, ticks = 0;
    for (size_t i = 0; i < trace->index.realtime.pairs.count; i++) {
        clock.first_tick = min_i64(clock.first_tick, pairs[i].ticks);
        if (i && pairs[i].se == pairs[i - 1].se) {
            cycles += (long double)(pairs[i].cycle - pairs[i - 1].cycle);
            ticks += (long double)(pairs[i].ticks - pairs[i - 1].ticks);
        }
    }
    if (!in_cycles && (ghz > 0 || cycles > 0)) {
        clock.kind = ghz > 0 ? CLOCK_GIVEN_RATE : CLOCK_FROM_PAIRS;
        clock.ns_per_cycle = ghz > 0 ? 1 / (long double)ghz : ticks_to_ns(&clock, ticks) / cycles;
    }
    return clock;
}

EngineClock clock_of_engine(const Clock *clock, int se) {
    EngineClock own = {.clock = clock};
    for (size_t i = 0; i < clock->realtime->pairs.count; i++)
        if (clock->realtime->pairs.items[i].se == se && !own.pair_count++)
            own.pairs = &clock->realtime->pairs.items[i];
    /* An engine with no pairs cannot be aligned; taking the first engine's origin keeps it near the others. */
    if (!own.pair_count && clock->realtime->pairs.count)
        own = (EngineClock){clock, clock->realtime->pairs.items, 1};
    return own;
}

long double clock_exact_ns(const EngineClock *own, int64_t cycle) {
    const Clock *clock = own->clock;
    if (clock->kind == CLOCK_CYCLES || !own->pair_count)
        return (long double)cycle * clock->ns_per_cycle;
    const ClockPair *pair = own->pairs;
    long double rate = clock->ns_per_cycle;
    if (clock->kind == CLOCK_FROM_PAIRS && own->pair_count > 1) {
        for (size_t span = own->pair_count - 1; span > 1; span -= span / 2)
            pair += pair[span / 2].cycle <= cycle ? span / 2 : 0;
        rate =
            ticks_to_ns(clock, (long double)(pair[1].ticks - pair->ticks)) / (long double)(pair[1].cycle - pair->cycle);
    }
    return ticks_to_ns(clock, (long double)(pair->ticks - clock->first_tick)) +
           (long double)(cycle - pair->cycle) * rate;
}

int64_t clock_rounded_ns(const EngineClock *clock, int64_t cycle) {
    long double ns = clock_exact_ns(clock, cycle), most = (long double)MAX_CYCLE;
    return llrintl(ns > most ? most : ns < -most ? -most : ns);
}
