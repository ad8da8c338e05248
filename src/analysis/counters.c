#include "analysis/counters.h"

#include "base/files.h"

/* Newer decoders put rows of zeros right beside a sample; those gaps are no period. */
enum { SHORTEST_PERIOD = 32 };

static int by_series_and_time(const void *left, const void *right) {
    const CounterSample *a = left, *b = right;
    int order = compare_series(a, b);
    return order                ? order
           : a->time != b->time ? compare_i64(a->time, b->time)
                                : memcmp(a->values, b->values, sizeof a->values);
}

static bool read_files(Trace *trace, Counters *counters, const Reading *reading) {
    const char *folder = trace->domain->path->bytes;
    Listing listing = {0};
    bool ok = listing_read(&listing, folder, NULL, reading->err);
    for (size_t i = 0; ok && i < listing.entries.count; i++) {
        int64_t se;
        Path path;
        size_t before = counters->samples.count;
        if (!is_counter_file_name(listing.entries.items[i].name, &se) ||
            (path_join(&path, folder, listing.entries.items[i].name, reading->err) &&
             counter_file_read(&counters->samples, path.string, (int)se, reading)))
            continue;
        counters->samples.count = before;
        ok = counters->is_partial = capture_tolerates(trace->capture, reading->tally, reading->err);
    }
    listing_free(&listing);
    return ok;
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

/* The grid is found first, so that it does not depend on the filters. */
static void filter_samples(const Trace *trace, const Selection *selection, CounterSamples *samples) {
    const Conditions *lists[] = {&trace->capture->options.places, &selection->conditions};
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++) {
        bool passes = true;
        for (size_t k = 0; k < COUNT_OF(lists); k++)
            passes =
                passes && (!lists[k]->count || (conditions_allow(lists[k], "se", integer_cell(samples->items[i].se)) &&
                                                conditions_allow(lists[k], "cu", integer_cell(samples->items[i].cu))));
        samples->items[kept] = samples->items[i];
        kept += passes;
    }
    samples->count = kept;
}

bool counters_load(Trace *trace, const Selection *selection, Counters *counters, sqtt_error *err) {
    Capture *capture = trace->capture;
    Tally tally = {0};
    bool ok = !trace->manifest.counter_names.count ||
              read_files(trace, counters, &(Reading){capture->context, &capture->window, &tally, err});
    if (ok)
        capture_report(capture, trace->domain, PASS_COUNTERS, 0, &tally);
    tally_clear(&tally);
    vec_sort(&counters->samples, by_series_and_time);
    ok = ok && (find_grid(counters) || fail_memory(err));
    filter_samples(trace, selection, &counters->samples);
    return ok;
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
