#include "query/cursor.h"

void cursor_close(Cursor *cursor) {
    trace_release(cursor->trace);
    cursor->trace = NULL;
    cursor->engine = NULL;
    cursor->next_engine = 0;
}

Step cursor_next_domain(Cursor *cursor, sqtt_error *err) {
    Capture *capture = cursor->capture;
    cursor_close(cursor);
    if (!context_proceed(capture->context, err) || !capture_insist_on_traces(capture, err))
        return STEP_FAILED;
    while (cursor->next_domain < capture->domains.count) {
        Domain *domain = capture->domains.items[cursor->next_domain++];
        if (!conditions_allow(&cursor->filter->where, "domain", text_cell(domain->name)))
            continue;
        cursor->trace = inputs_load(capture->inputs, domain, err);
        return cursor->trace ? STEP_MORE : STEP_FAILED;
    }
    return STEP_END;
}

Step cursor_next_engine(Cursor *cursor, bool needs_records, sqtt_error *err) {
    const Selection *selection = &cursor->filter->base;
    Step step = STEP_MORE;
    for (; step == STEP_MORE; step = cursor_next_domain(cursor, err)) {
        while (cursor->trace && cursor->next_engine < cursor->trace->engines.count) {
            Engine *engine = cursor->engine = &cursor->trace->engines.items[cursor->next_engine++];
            if (!selection->takes_engine(selection, engine->se))
                continue;
            if (engine->has_records || !needs_records)
                return STEP_MORE;
            cursor->passed_lost_records |= engine->lacks_records;
        }
    }
    return step;
}
