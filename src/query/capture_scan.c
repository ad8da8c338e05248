#include "query/capture_scan.h"

#include "analysis/causes.h"

const Vocabulary CLASSES = VOCABULARY(CLASS_NAMES), CAUSES = VOCABULARY(CAUSE_NAMES);

typedef struct {
    Capture *capture;
    QueryOptions options[]; /* as large as the query's own */
} CaptureTable;

void capture_table_free(void *state) {
    capture_release(((CaptureTable *)state)->capture);
    free(state);
}

Table *capture_table(Capture *capture, const StructSource *source, const QueryOptions *options, size_t size,
                     sqtt_error *err) {
    CaptureTable *state = malloc(sizeof *state + size);
    if (state) {
        state->capture = capture_retain(capture);
        memcpy(state->options, options, size);
        state->options->where = NULL;
    }
    return table_from_source(capture->context, source, state, &capture->state, err);
}

bool capture_scan_open(Scan *scan, sqtt_error *err) {
    CaptureScan *self = (CaptureScan *)scan;
    const CaptureTable *state = scan->table->state;
    self->options = state->options;
    self->filter = capture_filter(state->capture, &scan->hints);
    self->filter.wants_labels = struct_scan_wants(scan, "wave");
    self->cursor = (Cursor){.capture = state->capture, .filter = &self->filter};
    if (state->capture->search->lacks_inputs)
        scan->gaps |= LACKS_ROWS;
    return context_proceed(state->capture->context, err);
}

Table *wave_columns(Context *context, sqtt_error *err) {
    typedef struct {
        const Wave *wave;
        int64_t dispatch;
    } Row;
    static const Field fields[] = {WAVE_FIELDS(Row), FIELD(INTEGER, Row, dispatch)};
    return table_from_structs(context, &(Layout)LAYOUT(Row, fields), NULL, 0, err);
}

bool waves_open_selected(WaveStream *stream, Trace *trace, const Selection *selection, sqtt_error *err) {
    WaveList waves = {0};
    bool ok = selection_list_traced(selection, trace, &waves, err) && waves_open(stream, trace, &waves, 0, err);
    vec_free(&waves);
    return ok;
}

Step capture_scan_next_wave(CaptureScan *scan, WaveStream *waves, DomainStarter *start, TracedWave *traced,
                            sqtt_error *err) {
    for (;;) {
        Step step = waves->trace ? waves_next(waves, traced, err) : STEP_END;
        if (waves->lacks_some)
            scan->base.scan.gaps |= LACKS_ROWS;
        if (step != STEP_END)
            return step;
        waves_close(waves);
        if ((step = cursor_next_domain(&scan->cursor, err)) != STEP_MORE)
            return step;
        if (!start(scan, err) || !waves_open_selected(waves, scan->cursor.trace, &scan->filter.base, err))
            return STEP_FAILED;
    }
}

Step capture_scan_next_markers(CaptureScan *scan, MarkerSource *source, const Regions *regions, unsigned how,
                               sqtt_error *err) {
    Cursor *cursor = &scan->cursor;
    MarkerPlan plan = {&scan->filter.base, regions, how | clock_flag(cursor->capture)};
    for (;;) {
        Step step = marker_source_next(source, err);
        if (marker_source_lacks_some(source))
            scan->base.scan.gaps |= LACKS_ROWS;
        if (step != STEP_END)
            return step;
        marker_source_close(source);
        step = cursor_next_engine(cursor, !regions->count, err);
        if (cursor->passed_lost_records)
            scan->base.scan.gaps |= LACKS_ROWS;
        if (step != STEP_MORE)
            return step;
        if (!marker_source_open(source, cursor->trace, cursor->engine, plan, err))
            return STEP_FAILED;
    }
}

bool ask_domains(Capture *capture, const QueryOptions *options, Answerer *answer, void *data, sqtt_error *err) {
    Filter filter = capture_filter(capture, options->where);
    Question question = {.capture = capture, .options = options, .filter = &filter};
    Cursor cursor = {.capture = capture, .filter = &filter};
    Step step = STEP_MORE;
    while (step == STEP_MORE && (step = cursor_next_domain(&cursor, err)) == STEP_MORE) {
        question.trace = cursor.trace;
        question.waves.count = 0;
        if (!selection_list_traced(&filter.base, cursor.trace, &question.waves, err) || !answer(data, &question, err))
            step = STEP_FAILED;
    }
    cursor_close(&cursor);
    vec_free(&question.waves);
    return step == STEP_END && conditions_check(&filter.where, err);
}

typedef struct {
    Table *table;
    RowAdder *add;
} Filling;

static bool add_rows(void *data, const Question *question, sqtt_error *err) {
    const Filling *filling = data;
    return filling->add(filling->table, question, err);
}

Table *table_of_domains(Capture *capture, const QueryOptions *options, const Layout *layout, RowAdder *add,
                        sqtt_error *err) {
    Table *table = table_from_structs(capture->context, layout, NULL, 0, err);
    if (!table)
        return NULL;
    if (capture->search->lacks_inputs)
        table_note_gaps(table, LACKS_ROWS);
    return table_if(table, ask_domains(capture, options, add_rows, &(Filling){table, add}, err));
}

const Flow *capture_flow(const Capture *capture, Trace *trace, sqtt_error *err) {
    WaveList waves = {0};
    const Flow *flow =
        selection_list_traced(&capture->filter.base, trace, &waves, err) ? flow_of(trace, &waves, err) : NULL;
    vec_free(&waves);
    return flow;
}

const MainLoops *capture_main_loops(const Capture *capture, Trace *trace, const Flow *flow, sqtt_error *err) {
    WaveList waves = {0};
    bool ok = selection_list_traced(&capture->filter.base, trace, &waves, err);
    const MainLoops *main = ok ? main_loops_of(trace, &waves, flow, err) : NULL;
    vec_free(&waves);
    return main;
}

const CodePart *capture_code_part(const Capture *capture, Trace *trace, sqtt_error *err) {
    if (!capture->options.own_code)
        return code_part_of(trace, NULL, false, err);
    WaveList waves = {0};
    bool ok = selection_list_traced(&capture->filter.base, trace, &waves, err);
    const CodePart *part =
        ok ? code_part_of(trace, &waves, filter_takes_every_wave(&capture->filter, trace), err) : NULL;
    vec_free(&waves);
    return part;
}
