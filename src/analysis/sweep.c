#include "analysis/sweep.h"

#include "analysis/barriers.h"

/* A wave on the SIMD in hand. */
typedef struct {
    const Wave *wave;
    Pieces pieces;
    const Piece *issue;   /* the first issue that has not stopped */
    const Piece *blocked; /* the last that was charged while the SIMD was blocked */
    StayWalk stays;
    bool is_selected;
} Resident;

/* A SIMD's waves come by age, and only those that are resident are held. */
struct Sweep {
    Elapsed *elapsed;
    Trace *trace;
    WaveList around;   /* all the waves of the SIMDs */
    size_t next_wave;  /* of those: the first on the SIMD after the one in hand */
    WaveStream stream; /* of the SIMD in hand */
    const Barriers *barriers;
    bool *is_selected; /* by wave id */
    bool matrix_queues;
    Cutter cutter;
    Blaming blaming;

    int64_t now, emptied; /* the second: when the last resident ends */
    VEC(Resident) held;   /* the residents, oldest first; then spare ones, whose arrays are used again */
    size_t resident_count;
    MatrixWindow window; /* the last that opened */
    MatrixWindows coming, merged;
    size_t next_window;
};

static int by_opening(const void *left, const void *right) {
    const MatrixWindow *a = left, *b = right;
    if (a->start != b->start)
        return compare_i64(a->start, b->start);
    return a->stop != b->stop ? compare_i64(a->stop, b->stop) : compare_i64(a->culprit.site, b->culprit.site);
}

static bool add_windows(Sweep *sweep, MatrixWindows *added) {
    MatrixWindows old = sweep->coming, *merged = &sweep->merged;
    if (!added->count)
        return true;
    for (size_t i = 1; i < added->count; i++)
        if (by_opening(&added->items[i - 1], &added->items[i]) > 0)
            vec_sort(added, by_opening);
    if (!vec_reserve(merged, old.count - sweep->next_window + added->count))
        return false;
    merged->count = 0;
    for (size_t left = sweep->next_window, right = 0; left < old.count || right < added->count;) {
        bool takes_old =
            right == added->count || (left < old.count && by_opening(&old.items[left], &added->items[right]) <= 0);
        merged->items[merged->count++] = takes_old ? old.items[left++] : added->items[right++];
    }
    sweep->coming = *merged;
    sweep->merged = old;
    sweep->next_window = 0;
    return true;
}

/* Makes `window` the earliest that is open now, if one is. Otherwise gives the time at which the next opens. */
static inline int64_t open_window(Sweep *sweep, int64_t now) {
    for (; sweep->window.stop <= now && sweep->next_window < sweep->coming.count; sweep->next_window++) {
        MatrixWindow next = sweep->coming.items[sweep->next_window];
        if (next.start > now)
            return next.start;
        if (sweep->matrix_queues && sweep->window.stop > next.start)
            next.stop += sweep->window.stop - next.start;
        sweep->window = next;
    }
    return INT64_MAX;
}

static inline void charge_blocked(Sweep *sweep, Resident *resident, int64_t start, int64_t stop) {
    const Piece *piece = resident->blocked;
    while (piece->stop <= start)
        piece++;
    for (; start < stop; start = piece++->stop) {
        int64_t end = min_i64(stop, piece->stop);
        if (UNLIKELY(culprit_state(piece->culprit) == STATE_BARRIER))
            blame_barrier(&sweep->blaming,
                          (Span){resident->wave, late_wave_at(&resident->stays, start), start, end, piece->culprit});
        else
            blame(&sweep->blaming, (Span){resident->wave, NULL, start, end, piece->culprit});
    }
    resident->blocked = piece - 1;
}

static void retire(Sweep *sweep, Resident *resident) {
    Resident spare = *resident, *last = &sweep->held.items[--sweep->resident_count];
    memmove(resident, resident + 1, (size_t)(last - resident) * sizeof *resident);
    *last = spare;
}

/* The oldest wave that is issuing; or else the one that issues or ends next. Lowers *stop to when that may change. */
static inline Resident *choose_wave(Sweep *sweep, int64_t now, int64_t *stop) {
    Resident *next = NULL;
    int64_t soonest = INT64_MAX;
    for (size_t i = 0; i < sweep->resident_count;) {
        Resident *resident = &sweep->held.items[i];
        const Piece *issue = resident->issue;
        while (issue->stop <= now || culprit_state(issue->culprit) != STATE_ISSUE)
            issue++;
        resident->issue = issue;
        int64_t start = issue[-1].stop;
        if (UNLIKELY(issue->stop == INT64_MAX) && start <= now) {
            retire(sweep, resident);
            continue;
        }
        if (start <= now) {
            *stop = min_i64(*stop, min_i64(soonest, issue->stop));
            return resident;
        }
        next = start < soonest ? resident : next;
        soonest = min_i64(soonest, start);
        i++;
    }
    *stop = min_i64(*stop, soonest);
    return next;
}

/* No wave begins before `limit`. */
static void sweep_until(Sweep *sweep, int64_t limit) {
    int64_t now = sweep->now, end = min_i64(limit, sweep->emptied);
    while (now < end) {
        int64_t stop = min_i64(end, open_window(sweep, now));
        if (sweep->window.stop > now) {
            stop = min_i64(stop, sweep->window.stop);
            if (sweep->is_selected[sweep->window.wave->id])
                blame(&sweep->blaming, (Span){sweep->window.wave, NULL, now, stop, sweep->window.culprit});
        } else {
            Resident *chosen = choose_wave(sweep, now, &stop);
            if (chosen->is_selected && chosen->issue[-1].stop <= now)
                blame(&sweep->blaming, (Span){chosen->wave, NULL, now, stop, chosen->issue->culprit});
            else if (chosen->is_selected)
                charge_blocked(sweep, chosen, now, stop);
        }
        now = stop;
    }
    sweep->now = max_i64(now, limit);
}

static bool take_wave(Sweep *sweep, const TracedWave *traced) {
    if (!traced->is_read)
        return true;
    sweep_until(sweep, traced->facts.begin);
    for (size_t i = sweep->resident_count; i--;)
        if (vec_last(&sweep->held.items[i].pieces)[-1].stop <= sweep->now)
            retire(sweep, &sweep->held.items[i]);
    if (sweep->resident_count == sweep->held.count && !vec_push(&sweep->held, (Resident){0}))
        return false;
    Resident *resident = &sweep->held.items[sweep->resident_count];
    if (!cutter_cut(&sweep->cutter, traced, &resident->pieces) || !add_windows(sweep, &sweep->cutter.windows))
        return false;
    resident->wave = traced->wave;
    resident->issue = resident->blocked = resident->pieces.items;
    resident->stays = stays_of(sweep->barriers, traced->wave);
    resident->is_selected = sweep->is_selected[traced->wave->id];
    sweep->resident_count++;
    sweep->emptied = max_i64(sweep->emptied, vec_last(&resident->pieces)[-1].stop);
    /* What the decoder matched to no code is missing from the wave's life, or passes for idle. */
    sweep->elapsed->base.is_partial |= traced->facts.unmatched.count > 0;
    return true;
}

static int by_age(const void *left, const void *right) {
    const Wave *a = *(Wave *const *)left, *b = *(Wave *const *)right;
    return a->start != b->start ? compare_i64(a->start, b->start) : compare_i64(a->number, b->number);
}

static bool begin_simd(Sweep *sweep, sqtt_error *err) {
    WaveList waves = {.items = sweep->around.items + sweep->next_wave,
                      .count = count_on_simd(&sweep->around, sweep->next_wave)};
    sweep->next_wave += waves.count;
    vec_sort(&waves, by_age);
    sweep->now = sweep->emptied = sweep->window.stop = INT64_MIN;
    sweep->resident_count = sweep->coming.count = sweep->next_window = 0;
    return waves_open(&sweep->stream, sweep->trace, &waves, 0, err);
}

static bool end_simd(Sweep *sweep, sqtt_error *err) {
    const Wave *last = sweep->around.items[sweep->next_wave - 1];
    sweep->elapsed->base.is_partial |= sweep->stream.lacks_some || trace_find_engine(sweep->trace, last->se)->lost_data;
    sweep->elapsed->met_unknown_matrix = sweep->cutter.met_unknown_matrix;
    waves_close(&sweep->stream);
    sweep_until(sweep, INT64_MAX);
    bool ends_cu = sweep->next_wave == sweep->around.count || !share_a_cu(last, sweep->around.items[sweep->next_wave]);
    return !ends_cu || blaming_follow_barriers(&sweep->blaming, sweep->trace, &sweep->cutter, err);
}

Step sweep_next(Sweep *sweep, sqtt_error *err) {
    if (!sweep->stream.trace && sweep->next_wave == sweep->around.count)
        return STEP_END;
    if (!sweep->stream.trace && !begin_simd(sweep, err))
        return STEP_FAILED;
    TracedWave traced;
    Step step = waves_next(&sweep->stream, &traced, err);
    if (step == STEP_END)
        return end_simd(sweep, err) ? STEP_MORE : STEP_FAILED;
    return step == STEP_FAILED || take_wave(sweep, &traced) ? step : step_out_of_memory(err);
}

/* A late wave can be on any SIMD of the compute unit, so `around` first holds all of those. */
static bool start(Sweep *sweep, const WaveList *waves, const SweepPlan *plan, sqtt_error *err) {
    Elapsed *elapsed = sweep->elapsed;
    Trace *trace = sweep->trace;
    if (!(sweep->barriers = barriers_of(trace, waves, err)))
        return false;
    if (!(sweep->is_selected = new_array(bool, trace->index.waves.count)) ||
        !blaming_start(&sweep->blaming, &trace->code, &elapsed->blames) ||
        !list_neighbours(trace, waves, share_a_cu, &sweep->around))
        return fail_memory(err);
    sweep->blaming.spans = plan->spans;
    for (size_t i = 0; i < waves->count; i++)
        sweep->is_selected[waves->items[i]->id] = true;
    if (!cutter_start(&sweep->cutter, trace, &sweep->around, plan->model, plan->scopes, &elapsed->scopes, err))
        return false;
    elapsed->base.is_partial = sweep->barriers->base.is_partial || sweep->cutter.scopes.lacks_records;
    return list_neighbours(trace, waves, share_a_simd, &sweep->around) || fail_memory(err);
}

Sweep *sweep_open(Trace *trace, const WaveList *waves, const SweepPlan *plan, Elapsed *elapsed, sqtt_error *err) {
    Sweep *sweep = malloc(sizeof *sweep);
    if (!sweep) {
        fail_memory(err);
        return NULL;
    }
    *sweep = (Sweep){.elapsed = elapsed, .trace = trace, .matrix_queues = trace_is_rdna(trace)};
    if (start(sweep, waves, plan, err))
        return sweep;
    sweep_close(sweep);
    return NULL;
}

void sweep_close(Sweep *sweep) {
    if (!sweep)
        return;
    waves_close(&sweep->stream);
    vec_free(&sweep->around);
    result_release(sweep->barriers);
    free(sweep->is_selected);
    cutter_free(&sweep->cutter);
    blaming_free(&sweep->blaming);
    for (size_t i = 0; i < sweep->held.count; i++)
        vec_free(&sweep->held.items[i].pieces);
    vec_free(&sweep->held);
    vec_free(&sweep->coming);
    vec_free(&sweep->merged);
    free(sweep);
}
