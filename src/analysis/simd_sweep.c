#include "analysis/simd_sweep.h"

static int by_opening(const void *left, const void *right) {
    const MatrixWindow *a = left, *b = right;
    if (a->start != b->start)
        return compare_i64(a->start, b->start);
    return a->stop != b->stop ? compare_i64(a->stop, b->stop) : compare_i64(charged_site(a->key), charged_site(b->key));
}

static bool add_windows(SimdSweep *sweep, MatrixWindows *added) {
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
static inline int64_t open_window(SimdSweep *sweep, int64_t now) {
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

/* The wave does not issue between those times. */
static inline void charge_blocked(Charging *charging, Resident *resident, int64_t start, int64_t stop) {
    const Piece *piece = resident->blocked;
    while (piece->stop <= start)
        piece++;
    for (;; piece++) {
        int64_t end = min_i64(stop, piece->blocked);
        if (start < end)
            charge(charging, (ChargedTime){resident->wave, NULL, start, end, in_state(piece->key, STATE_IDLE)});
        start = max_i64(start, end);
        end = min_i64(stop, piece->issued);
        if (start < end && UNLIKELY(charged_state(piece->key) == STATE_BARRIER))
            charge_barrier(
                charging, (ChargedTime){resident->wave, late_wave_at(&resident->stays, start), start, end, piece->key});
        else if (start < end)
            charge(charging, (ChargedTime){resident->wave, NULL, start, end, piece->key});
        if (end == stop)
            break;
        start = end;
    }
    resident->blocked = piece;
}

static void retire(SimdSweep *sweep, Resident *resident) {
    Resident spare = *resident, *last = &sweep->held.items[--sweep->resident_count];
    memmove(resident, resident + 1, (size_t)(last - resident) * sizeof *resident);
    *last = spare;
}

/* The oldest wave that is issuing; or else the one that issues or ends next. *yields is when an older one next does. */
static inline Resident *choose_wave(SimdSweep *sweep, int64_t now, int64_t *yields) {
    Resident *next = NULL;
    int64_t soonest = INT64_MAX;
    for (Resident *resident = sweep->held.items; resident < sweep->held.items + sweep->resident_count;) {
        const Piece *issue = resident->issue;
        while (issue->stop <= max_i64(now, issue->issued))
            issue++;
        resident->issue = issue;
        if (issue->issued <= now && UNLIKELY(issue->stop == INT64_MAX)) {
            retire(sweep, resident);
            continue;
        }
        if (issue->issued < soonest) {
            *yields = soonest;
            soonest = issue->issued;
            next = resident;
        }
        if (soonest <= now)
            break;
        resident++;
    }
    return next;
}

/* No wave begins before `limit`. */
static void sweep_until(SimdSweep *sweep, int64_t limit) {
    Charging *charging = sweep->charging;
    int64_t now = sweep->now, end = min_i64(limit, sweep->emptied);
    while (now < end) {
        int64_t stop = min_i64(end, open_window(sweep, now)), yields = INT64_MAX;
        if (sweep->window.stop > now) {
            stop = min_i64(stop, sweep->window.stop);
            if (sweep->plan.is_selected[sweep->window.wave->id])
                charge(charging, (ChargedTime){sweep->window.wave, NULL, now, stop, sweep->window.key});
            now = stop;
            continue;
        }
        Resident *chosen = choose_wave(sweep, now, &yields);
        const Piece *issue = chosen->issue;
        if (issue->issued > now) {
            if (chosen->is_selected)
                charge_blocked(charging, chosen, now, min_i64(stop, issue->issued));
            now = min_i64(stop, issue->issued);
            if (now == stop || UNLIKELY(issue->stop == INT64_MAX))
                continue;
        }
        stop = min_i64(stop, min_i64(yields, issue->stop));
        if (chosen->is_selected)
            charge(charging, (ChargedTime){chosen->wave, NULL, now, stop, in_state(issue->key, STATE_ISSUE)});
        now = stop;
    }
    sweep->now = max_i64(now, limit);
}

/* Makes room for a wave among the residents. NULL if memory ran out. */
static Resident *spare_resident(SimdSweep *sweep) {
    for (size_t i = sweep->resident_count; i--;)
        if (vec_last(&sweep->held.items[i].pieces)[-1].stop <= sweep->now)
            retire(sweep, &sweep->held.items[i]);
    if (sweep->resident_count == sweep->held.count && !vec_push(&sweep->held, (Resident){0}))
        return NULL;
    return &sweep->held.items[sweep->resident_count];
}

static bool take_wave(SimdSweep *sweep, Wave *wave, sqtt_error *err) {
    if (!read_pieces_of_wave(&sweep->reader, sweep->plan.scopes, wave, &sweep->incoming, err))
        return false;
    const TracedWave *traced = &sweep->reader.traced;
    if (!traced->is_read)
        return true;
    sweep_until(sweep, traced->facts.begin);
    Resident *resident = spare_resident(sweep);
    if (!resident || !add_windows(sweep, &sweep->reader.windows))
        return fail_memory(err);
    Pieces spare = resident->pieces, own = sweep->incoming;
    sweep->incoming = spare;
    *resident = (Resident){
        wave, own, own.items, own.items, stays_of(sweep->plan.units, wave), sweep->plan.is_selected[wave->id]};
    sweep->resident_count++;
    sweep->emptied = max_i64(sweep->emptied, vec_last(&own)[-1].stop);
    sweep->met_unmatched |= traced->facts.unmatched.count > 0;
    return true;
}

static int by_age(const void *left, const void *right) {
    const Wave *a = *(Wave *const *)left, *b = *(Wave *const *)right;
    return a->start != b->start ? compare_i64(a->start, b->start) : compare_i64(a->number, b->number);
}

bool simd_sweep_begin(SimdSweep *sweep, SweepPlan plan, const WaveList *waves, Charging *charging) {
    if (!vec_reserve(&sweep->waves, waves->count))
        return false;
    for (sweep->waves.count = 0; sweep->waves.count < waves->count; sweep->waves.count++)
        sweep->waves.items[sweep->waves.count] = waves->items[sweep->waves.count];
    vec_sort(&sweep->waves, by_age);
    sweep->plan = plan;
    sweep->charging = charging;
    sweep->matrix_queues = plan.scopes->trace->generation->matrix_queues;
    sweep->now = sweep->emptied = sweep->window.stop = INT64_MIN;
    sweep->next_wave = sweep->resident_count = sweep->coming.count = sweep->next_window = 0;
    return true;
}

Step simd_sweep_next(SimdSweep *sweep, sqtt_error *err) {
    if (sweep->next_wave < sweep->waves.count)
        return take_wave(sweep, sweep->waves.items[sweep->next_wave++], err) ? STEP_MORE : STEP_FAILED;
    sweep_until(sweep, INT64_MAX);
    return STEP_END;
}

void simd_sweep_free(SimdSweep *sweep) {
    piece_reader_free(&sweep->reader);
    vec_free(&sweep->waves);
    vec_free(&sweep->incoming);
    for (size_t i = 0; i < sweep->held.count; i++)
        vec_free(&sweep->held.items[i].pieces);
    vec_free(&sweep->held);
    vec_free(&sweep->coming);
    vec_free(&sweep->merged);
}
