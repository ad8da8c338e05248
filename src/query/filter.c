#include "query/filter.h"

#include "base/name_filter.h"
#include "trace/builds.h"

bool filter_allows_place(const Filter *filter, const char *column, Cell cell) {
    return conditions_allow(filter->places, column, cell) && conditions_allow(&filter->where, column, cell);
}

bool filter_takes_kernel(const Filter *filter, const Kernel *kernel) {
    return name_filter_passes(filter->kernel, kernel->name, kernel->symbol, kernel->build);
}

static bool allow_place(const Conditions *conditions, const Wave *wave) {
    return !conditions->count ||
           (conditions_allow(conditions, "se", integer_cell(wave->se)) &&
            conditions_allow(conditions, "cu", wave->cu == UNKNOWN_CU ? MISSING_CELL : integer_cell(wave->cu)) &&
            conditions_allow(conditions, "simd", integer_cell(wave->simd)) &&
            conditions_allow(conditions, "slot", integer_cell(wave->slot)) &&
            conditions_allow(conditions, "dispatch", wave->dispatch ? integer_cell(wave->dispatch) : MISSING_CELL));
}

bool filter_takes_dispatch(const Filter *filter, const Trace *trace, size_t number) {
    return filter_allows_place(filter, "dispatch", integer_cell((int64_t)number)) &&
           filter_takes_kernel(filter, trace->dispatches.items[number - 1].kernel);
}

bool filter_needs_dispatches(const Filter *filter) {
    return conditions_mention(filter->places, "dispatch") || conditions_mention(&filter->where, "dispatch") ||
           filter_names_a_build(filter->kernel);
}

bool filter_keeps_wave(const Filter *filter, const Wave *wave) {
    return allow_place(filter->places, wave) && filter_takes_kernel(filter, wave->kernel);
}

static bool takes_engine(const Selection *selection, int se) {
    return filter_allows_place((const Filter *)selection, "se", integer_cell(se));
}

static Step takes_wave(const Selection *selection, Trace *trace, Wave *wave) {
    const Filter *filter = (const Filter *)selection;
    const Conditions *where = &filter->where;
    if (!filter_keeps_wave(filter, wave) || !allow_place(where, wave))
        return STEP_END;
    if (where->count && !(conditions_allow(where, "instance", integer_cell(wave->instance)) &&
                          conditions_allow(where, "wave_id", integer_cell(wave->key)) &&
                          conditions_allow(where, "kernel", text_cell(wave->kernel_name))))
        return STEP_END;
    if (!filter->wants_labels && !conditions_mention(where, "wave"))
        return STEP_MORE;
    if (!wave_label(trace, wave))
        return STEP_FAILED;
    return conditions_allow(where, "wave", text_cell(wave->label)) ? STEP_MORE : STEP_END;
}

Filter filter_new(const Conditions *places, const Text *kernel) {
    return (Filter){.base = {takes_engine, takes_wave}, .places = places, .kernel = kernel};
}

bool filter_is_by_place(const Filter *filter) {
    static const char *const columns[] = {"se", "cu", "simd", "slot", "dispatch", "instance", "wave", "wave_id"};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (conditions_mention(&filter->where, columns[i]))
            return true;
    return filter->places->count;
}

/* A choice of kernel that every wave passes leaves the totals as they are. */
bool filter_takes_every_wave(const Filter *filter, Trace *trace) {
    if (filter_is_by_place(filter))
        return false;
    if (!filter->kernel && !conditions_mention(&filter->where, "kernel"))
        return true;
    for (size_t i = 0; i < trace->waves.count; i++) {
        Wave *wave = &trace->waves.items[i];
        if ((wave->id != NO_WAVE_ID || !trace->index.waves.count) &&
            takes_wave(&filter->base, trace, wave) != STEP_MORE)
            return false;
    }
    return trace->waves.count > 0;
}
