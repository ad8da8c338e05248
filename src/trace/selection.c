#include "trace/selection.h"

#include "trace/slots.h"

static bool take_engine(const Selection *selection, int se) {
    (void)selection, (void)se;
    return true;
}

static Step take_wave(const Selection *selection, Trace *trace, Wave *wave) {
    (void)selection, (void)trace, (void)wave;
    return STEP_MORE;
}

const Selection EVERY_WAVE = {take_engine, take_wave};

bool selection_list_waves(const Selection *selection, Trace *trace, const Engine *engine, WaveList *list,
                          sqtt_error *err) {
    size_t kept = list->count;
    if (selection->takes_engine(selection, engine->se) && !engine_list_waves(engine, list))
        return fail_memory(err);
    for (size_t i = kept; i < list->count; i++) {
        Step step = selection->takes_wave(selection, trace, list->items[i]);
        if (step == STEP_FAILED)
            return fail_memory(err);
        if (step == STEP_MORE)
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    return true;
}

bool selection_list_traced(const Selection *selection, Trace *trace, WaveList *list, sqtt_error *err) {
    for (size_t i = 0; i < trace->waves.count; i++) {
        Wave *wave = &trace->waves.items[i];
        Step step = wave->id == NO_WAVE_ID ? STEP_END : selection->takes_wave(selection, trace, wave);
        if (step == STEP_FAILED || (step == STEP_MORE && !vec_push(list, wave)))
            return fail_memory(err);
    }
    return true;
}
