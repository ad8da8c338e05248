#include "analysis/blame.h"

#include "base/sort.h"

bool blaming_start(Blaming *blaming, const Code *code, Blames *blames) {
    *blaming = (Blaming){.blames = blames, .last_number = new_array(uint32_t, (code->rows.count + 1) << STATE_BITS)};
    return blaming->last_number != NULL;
}

void blaming_free(Blaming *blaming) {
    intmap_free(&blaming->numbers);
    free(blaming->last_number);
    vec_free(&blaming->delays);
}

static uint64_t key_of(Culprit culprit) {
    return (uint64_t)culprit.site << 32 | culprit.scope;
}

Blame *blaming_find(Blaming *blaming, Culprit culprit) {
    uint64_t number = intmap_get(&blaming->numbers, key_of(culprit));
    if (!number) {
        number = blaming->blames->count + 1;
        if (!vec_push(blaming->blames, (Blame){.culprit = culprit}) ||
            !intmap_put(&blaming->numbers, key_of(culprit), number)) {
            blaming->failed = true;
            return NULL;
        }
    }
    blaming->last_number[culprit.site] = (uint32_t)number;
    return &blaming->blames->items[number - 1];
}

void blaming_list(Blaming *blaming, Span span) {
    Span *last = blaming->spans->count ? vec_last(blaming->spans) : NULL;
    if (last && last->stop == span.start && last->wave == span.wave && last->late == span.late &&
        key_of(last->culprit) == key_of(span.culprit))
        last->stop = span.stop;
    else if (!vec_push(blaming->spans, span))
        blaming->failed = true;
}

typedef struct {
    Blaming *blaming;
    Cutter *cutter;
    Pieces pieces;
    WaveList late_waves;
    Keyed *order; /* of the delays: by late wave, then by time */
    size_t next;
} Following;

static bool take_late_wave(void *data, const TracedWave *traced) {
    Following *following = data;
    Blaming *blaming = following->blaming;
    if (!cutter_cut(following->cutter, traced, &following->pieces))
        return false;
    const Piece *first = following->pieces.items + 1;
    int64_t begin = first[-1].stop, end = vec_last(&following->pieces)[-1].stop;
    for (; following->next < blaming->delays.count; following->next++) {
        Span delay = blaming->delays.items[following->order[following->next].index];
        if (delay.late != traced->wave)
            break;
        int64_t start = min_i64(max_i64(delay.start, begin), delay.stop),
                stop = max_i64(start, min_i64(delay.stop, end));
        if (delay.start < start)
            blame(blaming, (Span){delay.wave, NULL, delay.start, start, delay.culprit});
        while (first->stop <= start)
            first++;
        for (const Piece *piece = first; start < stop; start = piece++->stop)
            blame(blaming, (Span){delay.wave, delay.late, start, min_i64(stop, piece->stop), piece->culprit});
        if (stop < delay.stop)
            blame(blaming, (Span){delay.wave, NULL, stop, delay.stop, delay.culprit});
    }
    return true;
}

static bool order_delays(Following *following) {
    const Span *delays = following->blaming->delays.items;
    size_t count = following->blaming->delays.count;
    Keyed *order = following->order = new_array(Keyed, count);
    if (!order)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = (Keyed){signed_key(delays[i].start), i};
    if (!sort_keyed(order, count))
        return false;
    for (size_t i = 0; i < count; i++)
        order[i].key = delays[order[i].index].late->number;
    if (!sort_keyed(order, count))
        return false;
    for (size_t i = 0; i < count; i++)
        if ((!i || order[i].key != order[i - 1].key) && !vec_push(&following->late_waves, delays[order[i].index].late))
            return false;
    return true;
}

bool blaming_follow_barriers(Blaming *blaming, Trace *trace, Cutter *cutter, sqtt_error *err) {
    Following following = {.blaming = blaming, .cutter = cutter};
    bool lacks_some = false, ok = true;
    if (blaming->delays.count)
        ok = order_delays(&following)
                 ? waves_visit(trace, &following.late_waves, 0, take_late_wave, &following, &lacks_some, err)
                 : fail_memory(err);
    blaming->delays.count = 0;
    vec_free(&following.pieces);
    vec_free(&following.late_waves);
    free(following.order);
    return ok && (!blaming->failed || fail_memory(err));
}

static int by_culprit(const void *left, const void *right) {
    uint64_t a = key_of(((const Blame *)left)->culprit), b = key_of(((const Blame *)right)->culprit);
    return (a > b) - (a < b);
}

void blames_sort(Blames *blames) {
    vec_sort(blames, by_culprit);
}
