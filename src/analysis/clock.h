/* Cycles to nanoseconds. Each engine counts cycles from its own origin; the clock pairs tie them together. */
#pragma once

#include "trace/trace.h"

typedef enum { CLOCK_CYCLES, CLOCK_GIVEN_RATE, CLOCK_FROM_PAIRS } ClockKind;

typedef struct {
    ClockKind kind;
    const Realtime *realtime;
    int64_t first_tick;
    long double ns_per_cycle; /* as given, or the mean over all engines; 1 for CLOCK_CYCLES */
} Clock;

/* The part of a Clock for one engine. */
typedef struct {
    const Clock *clock;
    const ClockPair *pairs;
    size_t pair_count;
} EngineClock;

/* `ghz` is 0 to take the rate from the clock pairs. With `in_cycles`, times are left as they are. */
Clock clock_of(const Trace *trace, double ghz, bool in_cycles);
EngineClock clock_of_engine(const Clock *clock, int se);

long double clock_exact_ns(const EngineClock *own, int64_t cycle);
int64_t clock_rounded_ns(const EngineClock *clock, int64_t cycle);

/* Never decreases as `cycle` grows, so slices that nest in cycles nest in nanoseconds. */
static inline int64_t clock_ns(const EngineClock *clock, int64_t cycle) {
    return clock->clock->kind == CLOCK_CYCLES ? cycle : clock_rounded_ns(clock, cycle);
}
