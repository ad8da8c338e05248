#include "trace/launches.h"

#include "base/sort.h"
#include "trace/dispatch_records.h"
#include "trace/dispatches.h"
#include "trace/kernels.h"
#include "trace/slots.h"
#include "trace/wave_matching.h"

static uint64_t place_key(int se, Place place) {
    return (uint64_t)se << PLACE_BITS | place;
}

typedef struct {
    Trace *trace;
    const Occupancy *occupancy;
    const Reading *reading;
    IntMap entries, kernels; /* by kernel id */
    DispatchRecords records;
    bool is_open; /* the last wave has no end yet */
} Pairing;

static Kernel *kernel_with_id(Pairing *pairing, uint32_t id) {
    Kernel *kernel = intmap_get_pointer(&pairing->kernels, id);
    if (kernel)
        return kernel;
    const KernelEntry *entry = intmap_get_pointer(&pairing->entries, id);
    if (!entry || !(entry->symbol || entry->address_label))
        return pairing->trace->unknown_kernel;
    kernel = kernel_resolve(pairing->trace, entry, pairing->reading);
    return kernel && (intmap_put_pointer(&pairing->kernels, id, kernel) || fail_memory(pairing->reading->err)) ? kernel
                                                                                                               : NULL;
}

static void note_fault(const Pairing *pairing, Diagnostic kind, int se, Place place, int64_t time) {
    tally_add(pairing->reading->tally, kind, "%s: SE%d/CU%d/SIMD%d/W%d at cycle %lld",
              trace_describe(pairing->trace, PART_LAUNCHES, 0).text, se, place_cu(place), place_simd(place),
              place_slot(place), (long long)time);
}

static void abandon_open_wave(Pairing *pairing) {
    if (pairing->is_open) {
        const Wave *wave = vec_last(&pairing->trace->waves);
        note_fault(pairing, DIAGNOSTIC_LAUNCH_WITHOUT_RETIRE, wave->se, place_of_wave(wave), wave->start);
    }
    pairing->is_open = false;
}

/* False if memory ran out. */
static bool note_loss(Trace *trace, int se) {
    Engine *engine = trace_add_engine(trace, se);
    if (engine)
        engine->lost_data = true;
    return engine != NULL;
}

static int by_cycle(const void *left, const void *right) {
    return compare_i64(*(const int64_t *)left, *(const int64_t *)right);
}

static bool note_losses(Trace *trace, const Occupancy *occupancy) {
    for (size_t i = 0; i < occupancy->losses.count; i++) {
        Loss loss = occupancy->losses.items[i];
        Engine *engine = note_loss(trace, loss.se) ? trace_find_engine(trace, loss.se) : NULL;
        if (!engine || (loss.time != MISSING && !vec_push(&engine->losses, loss.time)))
            return false;
        engine->lacks_records |= engine->has_records;
    }
    for (size_t i = 0; i < trace->engines.count; i++)
        vec_sort(&trace->engines.items[i].losses, by_cycle);
    return true;
}

static bool take_row(Pairing *pairing, const OccupancyRow *row) {
    if (!row->is_start && !pairing->is_open) {
        note_fault(pairing, DIAGNOSTIC_RETIRE_WITHOUT_LAUNCH, row->se, row->place, row->time);
        return note_loss(pairing->trace, row->se) || fail_memory(pairing->reading->err);
    }
    if (!row->is_start) {
        vec_last(&pairing->trace->waves)->stop = row->time;
        vec_last(&pairing->trace->waves)->is_retired = true;
        pairing->is_open = false;
        return true;
    }
    abandon_open_wave(pairing);
    Wave wave = wave_at(row->se, row->place, kernel_with_id(pairing, row->kernel_id));
    wave.start = row->time;
    wave.workgroup = (int32_t)row->workgroup;
    wave.dispatch = dispatch_of_row(&pairing->records, (size_t)(row - pairing->occupancy->rows.items));
    wave.is_launched = true;
    pairing->is_open = wave.kernel && (vec_push(&pairing->trace->waves, wave) || fail_memory(pairing->reading->err));
    return pairing->is_open;
}

/* Rows of one slot and one cycle come in no sure order: take ends and starts in turn, as the slot's state asks. */
static bool take_tied_rows(Pairing *pairing, const Keyed *order, size_t count) {
    const OccupancyRow *rows = pairing->occupancy->rows.items;
    size_t next[2] = {0, 0}; /* of the ends, and of the starts */
    for (size_t taken = 0; taken < count; taken++) {
        for (int is_start = 0; is_start < 2; is_start++)
            while (next[is_start] < count && rows[order[next[is_start]].index].is_start != is_start)
                next[is_start]++;
        bool wants_start = pairing->is_open ? next[0] == count : next[1] < count;
        if (!take_row(pairing, &rows[order[next[wants_start]++].index]))
            return false;
    }
    return true;
}

static bool pair_rows(Pairing *pairing) {
    const OccupancyRow *rows = pairing->occupancy->rows.items;
    size_t count = pairing->occupancy->rows.count;
    Keyed *order = new_array(Keyed, count);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (Keyed){(uint64_t)rows[i].time, i};
    /* Engines follow each other in the list, each in time order, so sorting by time is seldom needed. */
    bool in_order = true;
    for (size_t i = 1; i < count; i++)
        in_order &= rows[i].se != rows[i - 1].se || rows[i].time >= rows[i - 1].time;
    bool ok = order && (in_order || sort_keyed(order, count));
    for (size_t i = 0; ok && i < count; i++)
        order[i].key = place_key(rows[order[i].index].se, rows[order[i].index].place);
    ok = (ok && sort_keyed(order, count) && vec_reserve(&pairing->trace->waves, count / 2)) ||
         fail_memory(pairing->reading->err);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < count && order[end].key == order[first].key &&
               rows[order[end].index].time == rows[order[first].index].time)
            end++;
        ok = take_tied_rows(pairing, order + first, end - first);
        if (end == count || order[end].key != order[first].key)
            abandon_open_wave(pairing);
    }
    free(order);
    return ok;
}

static int by_place_and_start(const void *left, const void *right) {
    const Wave *a = left, *b = right;
    int order = compare_i64((int64_t)place_key(a->se, place_of_wave(a)), (int64_t)place_key(b->se, place_of_wave(b)));
    return order ? order : a->start != b->start ? compare_i64(a->start, b->start) : compare_i64(a->number, b->number);
}

static bool add_unlaunched(Trace *trace, const LooseWaves *loose) {
    for (size_t i = 0; i < loose->count; i++) {
        Wave wave = loose->items[i];
        wave.kernel = trace->unknown_kernel;
        wave.number = (uint32_t)trace->waves.count;
        if (!vec_push(&trace->waves, wave) || (trace->has_launches && !note_loss(trace, wave.se)))
            return false;
    }
    vec_sort(&trace->waves, by_place_and_start);
    return slots_build(trace);
}

static bool add_dispatches(Pairing *pairing) {
    Trace *trace = pairing->trace;
    const Occupancy *occupancy = pairing->occupancy;
    for (size_t i = 0; i < pairing->records.kernel_ids.count; i++) {
        Dispatch dispatch = {kernel_with_id(pairing, pairing->records.kernel_ids.items[i]), .is_recorded = true};
        if (!dispatch.kernel)
            return false;
        if (!vec_push(&trace->dispatches, dispatch))
            return fail_memory(pairing->reading->err);
    }
    for (size_t i = occupancy->dispatches.count; i--;) {
        Kernel *kernel = intmap_get_pointer(&pairing->kernels, occupancy->dispatches.items[i].kernel_id);
        if (kernel)
            kernel->dispatched = occupancy->dispatches.items[i].resources;
    }
    trace->undetailed_waves = occupancy->undetailed_waves;
    return dispatches_note_engines(trace, &occupancy->engines) || fail_memory(pairing->reading->err);
}

static bool build(Pairing *pairing, LooseWaves *loose) {
    Trace *trace = pairing->trace;
    const Occupancy *occupancy = pairing->occupancy;
    const Reading *reading = pairing->reading;
    if (!(trace->unknown_kernel = kernel_resolve(trace, NULL, reading)))
        return false;
    for (size_t i = 0; i < occupancy->kernels.count; i++)
        if (!intmap_put_pointer(&pairing->entries, occupancy->kernels.items[i].id, &occupancy->kernels.items[i]))
            return fail_memory(reading->err);
    if (!note_losses(trace, occupancy) || !dispatch_records_match(&pairing->records, occupancy))
        return fail_memory(reading->err);
    if (!pair_rows(pairing))
        return false;
    if (!slots_build(trace))
        return fail_memory(reading->err);
    if (!match_traced_waves(trace, occupancy, loose, reading))
        return false;
    if (loose->count && !add_unlaunched(trace, loose))
        return fail_memory(reading->err);
    return add_dispatches(pairing);
}

bool launches_build(Trace *trace, const Occupancy *occupancy, const Reading *reading) {
    Pairing pairing = {.trace = trace, .occupancy = occupancy, .reading = reading};
    LooseWaves loose = {0};
    bool ok = build(&pairing, &loose);
    intmap_free(&pairing.entries);
    intmap_free(&pairing.kernels);
    dispatch_records_free(&pairing.records);
    vec_free(&loose);
    return ok;
}
