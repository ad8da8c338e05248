#include "analysis/wait_sums.h"

#include "analysis/work_tallies.h"

static inline bool has_waits(const WaitSum *sum, const CodeRow *wait, const CodeRow *counted, const CodeRow *gap) {
    return sum->wait == wait && sum->counted_wait == counted && sum->gap_wait == gap;
}

/* NULL if memory ran out. */
static WaitSum *find_sum(WaitSums *sums, const CodeRow *code, const CodeRow *wait, const CodeRow *counted,
                         const CodeRow *gap) {
    size_t first = intmap_get(&sums->firsts, (uintptr_t)code);
    for (size_t number = first; number; number = sums->sums.items[number - 1].next) {
        WaitSum *sum = &sums->sums.items[number - 1];
        if (has_waits(sum, wait, counted, gap))
            return sum;
    }
    WaitSum sum = {code, wait, counted, gap, 0, MISSING, MISSING, 0, MISSING, MISSING, 0, 0, MISSING, first};
    bool ok = vec_push(&sums->sums, sum) && intmap_put(&sums->firsts, (uintptr_t)code, sums->sums.count);
    return ok ? vec_last(&sums->sums) : NULL;
}

static inline void add_term(int64_t *sum, int64_t term) {
    if (term != MISSING)
        *sum = *sum == MISSING ? term : add_capped(*sum, term);
}

bool wait_sums_add(WaitSums *sums, const Dependencies *dependencies) {
    for (size_t i = 0, next = 0; i < dependencies->found.count; i++) {
        const Dependency *own = &dependencies->found.items[i];
        /* Waves repeat each other, and loops themselves, so the sum after the last is tried first. */
        WaitSum *sum = next < sums->sums.count ? &sums->sums.items[next] : NULL;
        if (UNLIKELY(!sum || sum->code != own->code || !has_waits(sum, own->wait, own->counted_wait, own->gap_wait))) {
            if (!(sum = find_sum(sums, own->code, own->wait, own->counted_wait, own->gap_wait)))
                return false;
            next = (size_t)(sum - sums->sums.items);
        }
        next++;
        sum->hits++;
        sum->needless += !own->counted_retired;
        add_term(&sum->waited, own->waited);
        add_term(&sum->flight, own->latency_bound);
        if (own->waited > 0) {
            sum->held++;
            add_term(&sum->held_cover, own->cover);
            add_term(&sum->held_flight, own->latency_bound);
        }
        if (!own->in_flight && own->gap != MISSING) {
            sum->idle++;
            add_term(&sum->idle_gaps, own->gap);
        }
    }
    return true;
}

bool wait_sums_absorb(WaitSums *sums, const WaitSums *part) {
    for (size_t i = 0; i < part->sums.count; i++) {
        const WaitSum *own = &part->sums.items[i];
        WaitSum *sum = find_sum(sums, own->code, own->wait, own->counted_wait, own->gap_wait);
        if (!sum)
            return false;
        sum->hits += own->hits;
        sum->held += own->held;
        sum->needless += own->needless;
        sum->idle += own->idle;
        add_term(&sum->waited, own->waited);
        add_term(&sum->flight, own->flight);
        add_term(&sum->held_cover, own->held_cover);
        add_term(&sum->held_flight, own->held_flight);
        add_term(&sum->idle_gaps, own->idle_gaps);
    }
    return true;
}

void wait_sums_free(WaitSums *sums) {
    vec_free(&sums->sums);
    intmap_free(&sums->firsts);
    *sums = (WaitSums){0};
}
