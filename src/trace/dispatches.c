#include "trace/dispatches.h"

#include "base/hash.h"
#include "trace/dispatch_records.h"
#include "trace/kernels.h"
#include "trace/slots.h"

static int by_engine(const void *left, const void *right) {
    return compare_i64(((const TracedEngine *)left)->se, ((const TracedEngine *)right)->se);
}

bool dispatches_note_engines(Trace *trace, const TracedEngines *engines) {
    TracedEngines *all = &trace->traced_engines;
    for (size_t i = 0; i < engines->count; i++)
        if (!vec_push(all, engines->items[i]))
            return false;
    for (const Engine *engine = trace->engines.items; engine && engine < trace->engines.items + trace->engines.count;
         engine++)
        if (!vec_push(all, (TracedEngine){engine->se, .lost_data = engine->lost_data}))
            return false;
    vec_sort(all, by_engine);
    size_t kept = 0;
    for (size_t i = 0; i < all->count; i++) {
        if (!kept || all->items[kept - 1].se != all->items[i].se)
            all->items[kept++] = all->items[i];
        all->items[kept - 1].is_cut |= all->items[i].is_cut;
        all->items[kept - 1].lost_data |= all->items[i].lost_data;
    }
    all->count = kept;
    return true;
}

/* The wave that the row is the start of; or NULL. Coarse times lack their lowest three bits. */
static Wave *wave_of_row(const Trace *trace, const OccupancyRow *row) {
    const Engine *engine = row->is_start ? trace_find_engine(trace, row->se) : NULL;
    uint64_t number = engine ? intmap_get(&engine->slot_by_place, row->place) : 0;
    if (!number)
        return NULL;
    const Slot *slot = &engine->slots.items[number - 1];
    Wave *wave = &slot->waves[slot_instance_at(slot, row->time)];
    return wave->is_launched && wave->start >> 3 == row->time >> 3 ? wave : NULL;
}

/* Adds the engines on which the other recording lacks a launch. */
static bool find_lacking(const Trace *trace, const Occupancy *other, IntMap *lacking) {
    bool *is_matched = new_array(bool, trace->waves.count), ok = is_matched != NULL;
    for (size_t i = 0; ok && i < other->rows.count; i++) {
        const Wave *wave = wave_of_row(trace, &other->rows.items[i]);
        if (wave)
            is_matched[wave - trace->waves.items] = true;
    }
    for (size_t i = 0; ok && i < trace->waves.count; i++) {
        const Wave *wave = &trace->waves.items[i];
        if (!is_matched[i] && wave->is_launched && wave->start)
            ok = intmap_put(lacking, (uint64_t)wave->se, 1);
    }
    free(is_matched);
    return ok;
}

/* A recording that lacks launches was damaged after this trace was made from it, which says nothing of the trace. */
static bool adopt_engines(Trace *trace, const Occupancy *other, const IntMap *lacking) {
    TracedEngines engines = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < other->engines.count; i++)
        if (!intmap_get(lacking, (uint64_t)other->engines.items[i].se))
            ok = vec_push(&engines, other->engines.items[i]);
    ok = ok && dispatches_note_engines(trace, &engines);
    vec_free(&engines);
    return ok;
}

/* A dispatch that launched no wave here may be of a kernel that the trace has not met. */
static bool adopt_kernels(Trace *trace, const Occupancy *other, const DispatchRecords *records, Kernel **kernels,
                          const Reading *reading) {
    for (size_t i = 0; i < records->kernel_ids.count; i++) {
        uint32_t id = records->kernel_ids.items[i];
        const KernelEntry *entry = id ? &other->kernels.items[id - 1] : NULL;
        if (!kernels[id] && !(kernels[id] = entry ? kernel_resolve(trace, entry, reading) : trace->unknown_kernel))
            return false;
        if (entry && entry->code_object != MISSING && kernels[id] != trace->unknown_kernel)
            kernels[id]->entry = (CodeAddress){entry->code_object, entry->address};
        if (!vec_push(&trace->dispatches, (Dispatch){kernels[id], .is_recorded = true}))
            return fail_memory(reading->err);
    }
    return true;
}

static bool adopt_records(Trace *trace, const Occupancy *other, const Reading *reading) {
    DispatchRecords records = {0};
    Kernel **kernels = new_array(Kernel *, other->kernels.count + 1); /* by the other's ids */
    bool ok = (kernels && dispatch_records_match(&records, other)) || fail_memory(reading->err);
    for (size_t i = 0; ok && i < other->rows.count; i++) {
        Wave *wave = wave_of_row(trace, &other->rows.items[i]);
        if (wave && (wave->dispatch = dispatch_of_row(&records, i)))
            kernels[other->rows.items[i].kernel_id] = wave->kernel;
    }
    ok = ok && adopt_kernels(trace, other, &records, kernels, reading);
    free((void *)kernels);
    dispatch_records_free(&records);
    return ok;
}

bool dispatches_adopt(Trace *trace, const Occupancy *other, bool *is_same, const Reading *reading) {
    IntMap lacking = {0};
    bool ok =
        (find_lacking(trace, other, &lacking) && adopt_engines(trace, other, &lacking)) || fail_memory(reading->err);
    *is_same = !lacking.count;
    bool is_usable = *is_same && trace->has_launches && !trace->dispatches.count;
    intmap_free(&lacking);
    trace->undetailed_waves = other->undetailed_waves;
    return ok && (!is_usable || adopt_records(trace, other, reading));
}

static uint64_t build_key(const Kernel *kernel) {
    return hash_pair(kernel->name ? kernel->name->id : 0, kernel->build ? kernel->build->id : 0);
}

/* Finds the first launch of each build among the waves that have no dispatch. */
static bool find_first_waves(const Trace *trace, WaveList *firsts, IntMap *positions) {
    for (size_t i = 0; i < trace->waves.count; i++) {
        Wave *wave = &trace->waves.items[i];
        if (wave->dispatch)
            continue;
        uint64_t position = intmap_get(positions, build_key(wave->kernel));
        if (!position || !firsts->count) {
            if (!vec_push(firsts, wave) || !intmap_put(positions, build_key(wave->kernel), firsts->count))
                return false;
        } else if (wave->se == firsts->items[position - 1]->se && wave->start < firsts->items[position - 1]->start) {
            firsts->items[position - 1] = wave;
        }
    }
    return true;
}

/* Waves of no known kernel are usually left over from earlier work, and come last. */
static int by_launch(const void *left, const void *right) {
    const Wave *a = *(Wave *const *)left, *b = *(Wave *const *)right;
    if (!a->kernel_name != !b->kernel_name)
        return a->kernel_name ? -1 : 1;
    if (a->se != b->se)
        return compare_i64(a->se, b->se);
    return a->start != b->start ? compare_i64(a->start, b->start) : compare_i64(a->number, b->number);
}

bool dispatches_add_unrecorded(Trace *trace) {
    WaveList firsts = {0};
    IntMap numbers = {0};
    bool ok = find_first_waves(trace, &firsts, &numbers);
    vec_sort(&firsts, by_launch);
    for (size_t i = 0; ok && i < firsts.count; i++)
        ok = vec_push(&trace->dispatches, (Dispatch){firsts.items[i]->kernel, .is_recorded = false}) &&
             intmap_put(&numbers, build_key(firsts.items[i]->kernel), trace->dispatches.count);
    for (size_t i = 0; ok && firsts.count && i < trace->waves.count; i++) {
        Wave *wave = &trace->waves.items[i];
        if (!wave->dispatch)
            wave->dispatch = (uint32_t)intmap_get(&numbers, build_key(wave->kernel));
    }
    vec_free(&firsts);
    intmap_free(&numbers);
    return ok;
}
