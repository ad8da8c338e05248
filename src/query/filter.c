#include "query/filter.h"

#include "base/decimal.h"

static bool selection_takes_domain(const Selection *selection, const Domain *domain) {
    return conditions_allow(&selection->conditions, "domain", text_cell(domain->name));
}

bool selection_takes_engine(const Selection *selection, const Trace *trace, const Engine *engine) {
    return conditions_allow(&trace->capture->options.places, "se", integer_cell(engine->se)) &&
           conditions_allow(&selection->conditions, "se", integer_cell(engine->se));
}

/* A capture can have a million, and printf would take longer over them than reading it does. */
const Text *wave_label(Trace *trace, Wave *wave) {
    if (wave->label)
        return wave->label;
    char label[5 * (WIDEST_INTEGER + 8)], *at = write_integer(stpcpy(label, "SE"), wave->se);
    at = wave->cu == UNKNOWN_CU ? stpcpy(at, "/CU?") : write_integer(stpcpy(at, "/CU"), wave->cu);
    at = write_integer(stpcpy(at, "/SIMD"), wave->simd);
    at = write_integer(stpcpy(at, "/W"), wave->slot);
    at = write_integer(stpcpy(at, "#"), wave->instance);
    return wave->label = intern(trace_context(trace), label, (size_t)(at - label));
}

Step selection_takes_wave(const Selection *selection, Trace *trace, Wave *wave) {
    const Conditions *conditions = &selection->conditions;
    if (!wave->is_selected ||
        (conditions->count &&
         !(conditions_allow(conditions, "cu", wave->cu == UNKNOWN_CU ? MISSING_CELL : integer_cell(wave->cu)) &&
           conditions_allow(conditions, "simd", integer_cell(wave->simd)) &&
           conditions_allow(conditions, "slot", integer_cell(wave->slot)) &&
           conditions_allow(conditions, "instance", integer_cell(wave->instance)) &&
           conditions_allow(conditions, "kernel", text_cell(wave->kernel_name)))))
        return STEP_END;
    if (!selection->wants_labels && !conditions_mention(conditions, "wave"))
        return STEP_MORE;
    if (!wave_label(trace, wave))
        return STEP_FAILED;
    return conditions_allow(conditions, "wave", text_cell(wave->label)) ? STEP_MORE : STEP_END;
}

bool selection_list_waves(const Selection *selection, Trace *trace, const Engine *engine, WaveList *list,
                          sqtt_error *err) {
    size_t kept = list->count;
    if (selection_takes_engine(selection, trace, engine) && !engine_list_waves(engine, list))
        return fail_memory(err);
    for (size_t i = kept; i < list->count; i++) {
        Step step = selection_takes_wave(selection, trace, list->items[i]);
        if (step == STEP_FAILED)
            return fail_memory(err);
        if (step == STEP_MORE)
            list->items[kept++] = list->items[i];
    }
    list->count = kept;
    return true;
}

bool selection_list_traced(const Selection *selection, Trace *trace, WaveList *list, bool *lacks_some,
                           sqtt_error *err) {
    for (size_t i = 0; i < trace->waves.count; i++) {
        Wave *wave = &trace->waves.items[i];
        Step step = wave->file && conditions_allow(&selection->conditions, "se", integer_cell(wave->se))
                        ? selection_takes_wave(selection, trace, wave)
                        : STEP_END;
        if (step == STEP_FAILED || (step == STEP_MORE && wave_is_traced(wave) && !vec_push(list, wave)))
            return fail_memory(err);
        *lacks_some |= step == STEP_MORE && !wave_is_traced(wave);
    }
    return true;
}

bool selection_is_by_place(const Selection *selection, const Capture *capture) {
    static const char *const columns[] = {"se", "cu", "simd", "slot", "instance", "wave"};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        if (conditions_mention(&selection->conditions, columns[i]))
            return true;
    return capture->options.places.count;
}

void cursor_close(Cursor *cursor) {
    trace_release(cursor->trace);
    cursor->trace = NULL;
    cursor->engine = NULL;
    cursor->next_engine = 0;
}

Step cursor_next_domain(Cursor *cursor, sqtt_error *err) {
    cursor_close(cursor);
    if (!capture_proceed(cursor->capture, err) || !capture_insist_on_traces(cursor->capture, err))
        return STEP_FAILED;
    while (cursor->next_domain < cursor->capture->domains.count) {
        Domain *domain = &cursor->capture->domains.items[cursor->next_domain++];
        if (selection_takes_domain(cursor->selection, domain))
            return (cursor->trace = capture_load(cursor->capture, domain, err)) ? STEP_MORE : STEP_FAILED;
    }
    return STEP_END;
}

Step cursor_next_engine(Cursor *cursor, bool needs_records, sqtt_error *err) {
    for (Step step = STEP_MORE;; step = cursor_next_domain(cursor, err)) {
        if (step != STEP_MORE)
            return step;
        while (cursor->trace && cursor->next_engine < cursor->trace->engines.count) {
            cursor->engine = &cursor->trace->engines.items[cursor->next_engine++];
            if ((cursor->engine->record_files.count || !needs_records) &&
                selection_takes_engine(cursor->selection, cursor->trace, cursor->engine))
                return STEP_MORE;
        }
    }
}
