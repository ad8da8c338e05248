#include "trace/slots.h"

#include "base/sort.h"

Place place_of_wave(const Wave *wave) {
    return place_of((uint64_t)(wave->cu == UNKNOWN_CU ? MAX_CU : wave->cu), (uint64_t)wave->simd, (uint64_t)wave->slot);
}

Wave wave_at(int se, Place place, Kernel *kernel) {
    return (Wave){.kernel = kernel,
                  .start = MISSING,
                  .stop = MISSING,
                  .id = NO_WAVE_ID,
                  .workgroup = NO_WORKGROUP,
                  .se = se,
                  .cu = place_cu(place),
                  .simd = place_simd(place),
                  .slot = place_slot(place)};
}

static bool add_slot(Engine *engine, Place place, Wave *waves) {
    return vec_push(&engine->slots, (Slot){.place = place, .waves = waves}) &&
           intmap_put(&engine->slot_by_place, place, engine->slots.count);
}

static void enrol(Trace *trace, Slot *slot, Wave *wave) {
    wave->domain = trace->domain->name;
    wave->kernel_name = wave->kernel->name;
    wave->instance = (int32_t)slot->count++;
    wave->number = trace->wave_count++;
    wave->key = trace->domain->first_key + wave->number;
}

bool slots_build(Trace *trace) {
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

int64_t engine_slot_at(Trace *trace, Engine *engine, Place place) {
    uint64_t known = intmap_get(&engine->slot_by_place, place);
    if (known)
        return (int64_t)known - 1;
    Wave *wave = arena_alloc(&trace->arena, sizeof *wave);
    if (!wave || !add_slot(engine, place, wave))
        return -1;
    *wave = wave_at(engine->se, place, trace->unknown_kernel);
    enrol(trace, vec_last(&engine->slots), wave);
    /* Such waves are found in the order in which engines are read, so their keys come from their places. */
    wave->key =
        trace->domain->first_key + (INT64_C(1) << (DOMAIN_KEY_BITS - 1) | (int64_t)engine->se << PLACE_BITS | place);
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
            ok = !(wave->is_launched || wave->id != NO_WAVE_ID || wave->records) || vec_push(list, wave);
        }
    }
    free(order);
    return ok;
}
