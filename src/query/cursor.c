#include "query/cursor.h"

#include "source/dispatches.h"
#include "trace/load.h"

void cursor_close(Cursor *cursor) {
    trace_release(cursor->trace);
    cursor->trace = NULL;
    cursor->engine = NULL;
    cursor->next_engine = 0;
}

static bool takes_domain(const Cursor *cursor, const Domain *domain) {
    return conditions_allow(&cursor->filter->where, "domain", text_cell(domain->name));
}

/* From the domain that is next. */
static bool decode_ahead(const Cursor *cursor, sqtt_error *err) {
    enum { MOST_AHEAD = 64 };
    const Capture *capture = cursor->capture;
    Domain *ahead[MOST_AHEAD];
    size_t count = 0;
    for (size_t i = cursor->next_domain; i < capture->domains.count && count < MOST_AHEAD; i++) {
        Domain *domain = capture->domains.items[i];
        if (inputs_awaits_decoding(capture->inputs, domain) && takes_domain(cursor, domain))
            ahead[count++] = domain;
    }
    return inputs_decode_ahead(capture->inputs, ahead, count, err);
}

static bool prepare_trace(const Cursor *cursor, sqtt_error *err) {
    if (!cursor->needs_no_text && !trace_complete_text(cursor->trace, err))
        return false;
    return !(cursor->needs_dispatches || filter_needs_dispatches(cursor->filter)) ||
           inputs_find_dispatches(cursor->capture->inputs, cursor->trace, err);
}

Step cursor_next_domain(Cursor *cursor, sqtt_error *err) {
    Capture *capture = cursor->capture;
    cursor_close(cursor);
    if (!context_proceed(capture->context, err) || !capture_insist_on_traces(capture, err))
        return STEP_FAILED;
    for (; cursor->next_domain < capture->domains.count; cursor->next_domain++) {
        Domain *domain = capture->domains.items[cursor->next_domain];
        if (!takes_domain(cursor, domain))
            continue;
        if (inputs_awaits_decoding(capture->inputs, domain) && !decode_ahead(cursor, err))
            return STEP_FAILED;
        cursor->next_domain++;
        cursor->trace = inputs_load(capture->inputs, domain, err);
        return cursor->trace && prepare_trace(cursor, err) ? STEP_MORE : STEP_FAILED;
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
