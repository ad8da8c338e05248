#include "trace/launches.h"

#include "base/sort.h"
#include "trace/kernels.h"
#include "trace/wave_matching.h"

static uint64_t place_key(int se, Place place) {
    return (uint64_t)se << PLACE_BITS | place;
}

static Place place_of_wave(const Wave *wave) {
    return place_of((uint64_t)(wave->cu == UNKNOWN_CU ? MAX_CU : wave->cu), (uint64_t)wave->simd, (uint64_t)wave->slot);
}

static Wave wave_at(int se, Place place, const Kernel *kernel) {
    return (Wave){.kernel = kernel,
                  .start = MISSING,
                  .stop = MISSING,
                  .se = se,
                  .cu = place_cu(place),
                  .simd = place_simd(place),
                  .slot = place_slot(place)};
}

typedef struct {
    Trace *trace;
    const Occupancy *occupancy;
    const Reading *reading;
    IntMap entries, kernels; /* by kernel id */
    bool is_open;            /* the last wave has no end yet */
} Pairing;

static const Kernel *kernel_with_id(Pairing *pairing, uint32_t id) {
    const Kernel *kernel = intmap_get_pointer(&pairing->kernels, id);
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
    tally_add(pairing->reading->tally, kind, "%s/occupancy.json: SE%d/CU%d/SIMD%d/W%d at cycle %lld",
              pairing->trace->domain->path->bytes, se, place_cu(place), place_simd(place), place_slot(place),
              (long long)time);
}

static void abandon_open_wave(Pairing *pairing) {
    if (pairing->is_open) {
        const Wave *wave = vec_last(&pairing->trace->waves);
        note_fault(pairing, DIAGNOSTIC_LAUNCH_WITHOUT_RETIRE, wave->se, place_of_wave(wave), wave->start);
    }
    pairing->is_open = false;
}

static bool take_row(Pairing *pairing, const OccupancyRow *row) {
    if (!row->is_start) {
        if (pairing->is_open)
            vec_last(&pairing->trace->waves)->stop = row->time;
        else
            note_fault(pairing, DIAGNOSTIC_RETIRE_WITHOUT_LAUNCH, row->se, row->place, row->time);
        pairing->is_open = false;
        return true;
    }
    abandon_open_wave(pairing);
    Wave wave = wave_at(row->se, row->place, kernel_with_id(pairing, row->kernel_id));
    wave.start = row->time;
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
    /* Engines follow each other in the file, each in time order, so sorting by time is seldom needed. */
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

static bool add_slot(Engine *engine, Place place, Wave *waves) {
    return vec_push(&engine->slots, (Slot){.place = place, .waves = waves}) &&
           intmap_put(&engine->slot_by_place, place, engine->slots.count);
}

static void enrol(Trace *trace, Slot *slot, Wave *wave) {
    const Conditions *places = &trace->capture->options.places;
    wave->domain = trace->domain->name;
    wave->kernel_name = wave->kernel->name;
    wave->instance = (int32_t)slot->count++;
    wave->number = trace->wave_count++;
    wave->is_selected =
        wave->kernel->is_selected &&
        (!places->count ||
         (conditions_allow(places, "se", integer_cell(wave->se)) &&
          conditions_allow(places, "cu", wave->cu == UNKNOWN_CU ? MISSING_CELL : integer_cell(wave->cu)) &&
          conditions_allow(places, "simd", integer_cell(wave->simd)) &&
          conditions_allow(places, "slot", integer_cell(wave->slot))));
}

/* The waves must be in order of engine, place and start. */
static bool index_waves(Trace *trace) {
    for (size_t i = 0; i < trace->engines.count; i++) {
        trace->engines.items[i].slots.count = 0;
        intmap_free(&trace->engines.items[i].slot_by_place);
    }
    trace->wave_count = 0;
    Engine *engine = NULL;
    for (size_t i = 0; i < trace->waves.count; i++) {
        Wave *wave = &trace->waves.items[i];
        Place place = place_of_wave(wave);
        if ((!engine || engine->se != wave->se) && !(engine = trace_add_engine(trace, wave->se)))
            return false;
        if ((!engine->slots.count || vec_last(&engine->slots)->place != place) && !add_slot(engine, place, wave))
            return false;
        enrol(trace, vec_last(&engine->slots), wave);
    }
    return trace->waves.count < INT32_MAX;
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
        if (!vec_push(&trace->waves, wave))
            return false;
    }
    vec_sort(&trace->waves, by_place_and_start);
    return index_waves(trace);
}

bool launches_build(Trace *trace, const Occupancy *occupancy, const Reading *reading) {
    Pairing pairing = {.trace = trace, .occupancy = occupancy, .reading = reading};
    LooseWaves loose = {0};
    bool ok = (trace->unknown_kernel = kernel_resolve(trace, NULL, reading)) != NULL;
    for (size_t i = 0; ok && i < occupancy->kernels.count; i++)
        ok = intmap_put_pointer(&pairing.entries, occupancy->kernels.items[i].id, &occupancy->kernels.items[i]) ||
             fail_memory(reading->err);
    ok = ok && pair_rows(&pairing) && (index_waves(trace) || fail_memory(reading->err)) &&
         link_wave_files(trace, occupancy, &loose, reading) &&
         (!loose.count || add_unlaunched(trace, &loose) || fail_memory(reading->err));
    for (size_t i = occupancy->dispatches.count; ok && i--;) {
        Kernel *kernel = intmap_get_pointer(&pairing.kernels, (uint64_t)occupancy->dispatches.items[i].kernel_id);
        if (kernel)
            kernel->dispatched = occupancy->dispatches.items[i].resources;
    }
    intmap_free(&pairing.entries);
    intmap_free(&pairing.kernels);
    vec_free(&loose);
    return ok;
}

int64_t engine_slot_at(Trace *trace, Engine *engine, Place place) {
    uint64_t known = intmap_get(&engine->slot_by_place, place);
    if (known)
        return (int64_t)known - 1;
    Wave *wave = arena_alloc(&trace->arena, sizeof *wave);
    if (!wave || !add_slot(engine, place, wave))
        return -1;
    *wave = wave_at(engine->se, place, trace->unknown_kernel);
    enrol(trace, vec_last(&engine->slots), wave);
    return (int64_t)engine->slots.count - 1;
}

uint32_t slot_instance_at(const Slot *slot, int64_t time) {
    uint32_t low = 0;
    for (uint32_t span = slot->count; span > 1; span -= span / 2)
        low += slot->waves[low + span / 2].start <= time ? span / 2 : 0;
    return low;
}

bool engine_list_waves(const Engine *engine, WaveList *list) {
    size_t count = engine->slots.count;
    Keyed *order = new_array(Keyed, count);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (Keyed){engine->slots.items[i].place, i};
    bool ok = order && sort_keyed(order, count);
    for (size_t i = 0; ok && i < count; i++) {
        const Slot *slot = &engine->slots.items[order[i].index];
        for (uint32_t instance = 0; ok && instance < slot->count; instance++) {
            Wave *wave = &slot->waves[instance];
            /* A place where only the trap handler wrote has no wave. */
            ok = !(wave->is_launched || wave->file || wave->records) || vec_push(list, wave);
        }
    }
    free(order);
    return ok;
}
