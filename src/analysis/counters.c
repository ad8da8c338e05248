#include "analysis/counters.h"

/* Newer decoders put rows of zeros right beside a sample; those gaps are no period. */
enum { SHORTEST_PERIOD = 32 };

static int by_series_and_time(const void *left, const void *right) {
    const CounterSample *a = left, *b = right;
    int order = compare_series(a, b);
    return order                ? order
           : a->time != b->time ? compare_i64(a->time, b->time)
                                : memcmp(a->values, b->values, sizeof a->values);
}

static bool find_grid(Counters *counters) {
    const CounterSample *samples = counters->samples.items;
    counters->period = counters->first_time = MISSING;
    for (size_t first = 0, end = 0; first < counters->samples.count; first = end) {
        const CounterSample *earliest = &samples[first];
        for (; end < counters->samples.count && samples[end].se == samples[first].se; end++) {
            const CounterSample *own = &samples[end];
            if (end && !compare_series(own, own - 1) && own->time - own[-1].time >= SHORTEST_PERIOD)
                counters->period = min_known(counters->period, own->time - own[-1].time);
            if (own->bank != earliest->bank ? own->bank < earliest->bank : own->time < earliest->time)
                earliest = own;
        }
        counters->first_time = min_known(counters->first_time, earliest->time);
        if (!intmap_put(&counters->phases, earliest->se, (uint64_t)earliest->time + 1))
            return false;
    }
    return true;
}

bool counters_load(const Trace *trace, Counters *counters, sqtt_error *err) {
    Tally tally = {0};
    Reading reading = trace_reading(trace, &tally, err);
    if (trace->index.counter_names.count &&
        !trace->source->functions->read_counters(trace->source, &counters->samples, &counters->is_partial, &reading)) {
        tally_clear(&tally);
        return false;
    }
    domain_report(trace->domain, PASS_COUNTERS, 0, &tally);
    vec_sort(&counters->samples, by_series_and_time);
    return find_grid(counters) || fail_memory(err);
}

void counters_free(Counters *counters) {
    vec_free(&counters->samples);
    intmap_free(&counters->phases);
    *counters = (Counters){0};
}

int64_t counter_bin(const Counters *counters, const CounterSample *sample) {
    int64_t period = counters->period, phase = (int64_t)intmap_get(&counters->phases, sample->se) - 1;
    if (period == MISSING)
        return counters->first_time;
    int64_t since = sample->time - phase + period / 4, periods = since / period - (since % period < 0);
    return counters->first_time + ((phase - counters->first_time + period / 2) / period + periods) * period;
}
