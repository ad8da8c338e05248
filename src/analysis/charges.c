#include "analysis/charges.h"

#include "analysis/parts.h"
#include "base/sort.h"

bool charging_start(Charging *charging, bool lists_times) {
    charging->lists_times = lists_times;
    charging->sums.count = charging->times.count = charging->delays.count = 0;
    intmap_clear(&charging->numbers);
    if (!charging->recent)
        charging->recent = new_array(uint32_t, RECENT_CHARGES);
    return charging->recent != NULL;
}

void charging_free(Charging *charging) {
    vec_free(&charging->sums);
    vec_free(&charging->times);
    vec_free(&charging->delays);
    intmap_free(&charging->numbers);
    free(charging->recent);
    *charging = (Charging){0};
}

Charge *charging_find(Charging *charging, ChargeKey key) {
    uint64_t number = intmap_get(&charging->numbers, key);
    if (!number) {
        number = charging->sums.count + 1;
        if (!vec_push(&charging->sums, (Charge){.key = key}) || !intmap_put(&charging->numbers, key, number)) {
            charging->failed = true;
            return NULL;
        }
    }
    charging->recent[recent_place(key)] = (uint32_t)number - 1;
    return &charging->sums.items[number - 1];
}

void charging_list(Charging *charging, const Wave *wave, Wave *late, int64_t start, int64_t stop, ChargeKey key) {
    ChargedTime *last = charging->times.count ? vec_last(&charging->times) : NULL;
    if (last && last->stop == start && last->wave == wave && last->late == late && last->key == key)
        last->stop = stop;
    else if (!vec_push(&charging->times, (ChargedTime){wave, late, start, stop, key}))
        charging->failed = true;
}

bool charging_absorb(Charging *charging, const Charging *part) {
    for (size_t i = 0; i < part->sums.count; i++) {
        Charge *sum = charging_find(charging, part->sums.items[i].key);
        if (!sum)
            return false;
        sum->cycles += part->sums.items[i].cycles;
        sum->through_barriers += part->sums.items[i].through_barriers;
    }
    for (size_t i = 0; i < part->times.count; i++)
        charge(charging, part->times.items[i]);
    return vec_append(&charging->delays, part->delays.items, part->delays.count) && !charging->failed && !part->failed;
}

typedef struct {
    Charging *whole;
    bool lists_times;
    ScopeWalk *scopes;
    ChargedTimes delays;
    Keyed *order; /* of the delays: by late wave, then by time */
    WaveList late_waves;
    VEC(size_t) firsts; /* of each late wave's delays in `order`, and then their end */
} Following;

typedef struct {
    PieceReader reader;
    Pieces pieces;
} Follower;

/* Gives the later of the two times. */
static inline int64_t charge_until(Charging *part, const ChargedTime *delay, int64_t start, int64_t stop,
                                   ChargeKey key) {
    if (start < stop)
        charge(part, (ChargedTime){delay->wave, delay->late, start, stop, key});
    return max_i64(start, stop);
}

static void follow_delays(const Following *following, size_t late, const Pieces *pieces, Charging *part) {
    const Piece *first = pieces->items + 1;
    int64_t begin = first[-1].stop, end = vec_last(pieces)[-1].stop;
    for (size_t i = following->firsts.items[late]; i < following->firsts.items[late + 1]; i++) {
        ChargedTime delay = following->delays.items[following->order[i].index];
        int64_t start = min_i64(max_i64(delay.start, begin), delay.stop);
        int64_t stop = max_i64(start, min_i64(delay.stop, end));
        if (delay.start < start)
            charge(part, (ChargedTime){delay.wave, NULL, delay.start, start, delay.key});
        while (first->stop <= start)
            first++;
        for (const Piece *piece = first; start < stop; piece++) {
            start = charge_until(part, &delay, start, min_i64(stop, piece->blocked), in_state(piece->key, STATE_IDLE));
            start = charge_until(part, &delay, start, min_i64(stop, piece->issued), piece->key);
            start = charge_until(part, &delay, start, min_i64(stop, piece->stop), in_state(piece->key, STATE_ISSUE));
        }
        if (stop < delay.stop)
            charge(part, (ChargedTime){delay.wave, NULL, stop, delay.stop, delay.key});
    }
}

static bool follow_waves(const void *shared, const WaveList *waves, void *worker, void *part, sqtt_error *err) {
    const Following *following = shared;
    Follower *follower = worker;
    if (!charging_start(part, following->lists_times))
        return fail_memory(err);
    for (Wave **wave = waves->items; wave < waves->items + waves->count; wave++) {
        if (!read_pieces_of_wave(&follower->reader, following->scopes, *wave, &follower->pieces, err))
            return false;
        if (follower->reader.traced.is_read)
            follow_delays(following, (size_t)(wave - following->late_waves.items), &follower->pieces, part);
    }
    return true;
}

static bool merge_followed(void *shared, const WaveList *waves, void *part, sqtt_error *err) {
    (void)waves;
    return charging_absorb(((Following *)shared)->whole, part) || fail_memory(err);
}

static void free_follower(void *worker) {
    piece_reader_free(&((Follower *)worker)->reader);
    vec_free(&((Follower *)worker)->pieces);
}

static void free_part(void *part) {
    charging_free(part);
}

static bool order_delays(Following *following) {
    const ChargedTime *delays = following->delays.items;
    size_t count = following->delays.count;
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
    for (size_t i = 0; i < count; i++) {
        if (i && order[i].key == order[i - 1].key)
            continue;
        if (!vec_push(&following->late_waves, delays[order[i].index].late) || !vec_push(&following->firsts, i))
            return false;
    }
    return vec_push(&following->firsts, count);
}

bool charging_follow_barriers(Charging *charging, ScopeWalk *scopes, sqtt_error *err) {
    static const PartWork work = {sizeof(Follower), sizeof(Charging), follow_waves,
                                  merge_followed,   free_follower,    free_part};
    if (charging->failed)
        return fail_memory(err);
    if (!charging->delays.count)
        return true;
    Following following = {charging, charging->lists_times, scopes, charging->delays, .order = NULL};
    charging->delays.count = 0;
    bool ok = order_delays(&following) || fail_memory(err);
    ok = ok && run_parts(scopes->trace, &following.late_waves, part_of_some_waves, &work, &following,
                         scopes->plan.regions, err);
    vec_free(&following.late_waves);
    vec_free(&following.firsts);
    free(following.order);
    return ok;
}

static int by_key(const void *left, const void *right) {
    uint64_t a = ((const Charge *)left)->key, b = ((const Charge *)right)->key;
    return (a > b) - (a < b);
}

Charges charging_take_sums(Charging *charging) {
    Charges sums = charging->sums;
    charging->sums = (Charges){0};
    vec_sort(&sums, by_key);
    return sums;
}
