#include "query/capture_scan.h"

const NamedQuery TABLE_QUERIES[] = {
    {"access_patterns", query_access_patterns, {"access_bytes", "cache_line", "banks"}},
    {"accesses", query_accesses, {NULL}},
    {"activity", query_activity, {"where", "bins", "architecture"}},
    {"agents", query_agents, {NULL}},
    {"calls", query_calls, {NULL}},
    {"code", query_code, {"where", "from", "to", "occurrence", "architecture", "cycles"}},
    {"code_objects", query_code_objects, {NULL}},
    {"commands", query_commands, {"idle", "per_queue"}},
    {"counters", query_counters, {NULL}},
    {"diagnostics", query_diagnostics, {"so_far"}},
    {"dispatch_links", query_dispatch_links, {NULL}},
    {"domains", query_domains, {NULL}},
    {"files", query_files, {"members"}},
    {"funcmap", query_funcmap, {NULL}},
    {"instructions", query_instructions, {"unmatched"}},
    {"iterations", query_iterations, {NULL}},
    {"kernels", query_kernels, {NULL}},
    {"loop_lines", query_loop_lines, {NULL}},
    {"loops", query_loops, {"where"}},
    {"markers", query_markers, {"regions"}},
    {"matrix", query_matrix, {"where", "architecture", "cycles"}},
    {"occupancy", query_occupancy, {"per"}},
    {"recorded_totals", query_recorded_totals, {"stats"}},
    {"records", query_records, {NULL}},
    {"samples", query_samples, {NULL}},
    {"scopes", query_scopes, {"whole_wave", "regions"}},
    {"sections", query_sections, {NULL}},
    {"sources", query_sources, {NULL}},
    {"wait_links", query_wait_links, {"where", "reconstruct"}},
    {"waits", query_waits, {"where"}},
    {"waves", query_waves, {NULL}},
    {NULL, NULL, {NULL}},
};

typedef struct {
    Capture *capture;
    QueryOptions options;
} CaptureTable;

void capture_table_free(void *state) {
    capture_release(((CaptureTable *)state)->capture);
    free(state);
}

Table *capture_table(Capture *capture, const StructSource *source, const QueryOptions *options, sqtt_error *err) {
    if (!capture_proceed(capture, err))
        return NULL;
    CaptureTable *state = malloc(sizeof *state);
    if (state) {
        *state = (CaptureTable){capture_retain(capture), *options};
        state->options.where = NULL;
        state->options.matrix_cycles = NULL;
    }
    return table_from_source(capture->context, source, state, &capture->closed, err);
}

bool capture_scan_open(Scan *scan, sqtt_error *err) {
    CaptureScan *self = (CaptureScan *)scan;
    const CaptureTable *state = scan->table->state;
    self->options = state->options;
    self->selection = (Selection){scan->hints, struct_scan_wants(scan, "wave")};
    self->cursor = (Cursor){.capture = state->capture, .selection = &self->selection};
    return capture_proceed(state->capture, err);
}

Table *wave_columns(Context *context, sqtt_error *err) {
    typedef struct {
        const Wave *wave;
    } Row;
    static const Field fields[] = {WAVE_FIELDS(Row)};
    return table_from_structs(context, &(Layout)LAYOUT(Row, fields), NULL, 0, err);
}

Step capture_scan_next_wave(CaptureScan *scan, WaveStream *files, TracedWave *traced, bool *is_new_domain,
                            sqtt_error *err) {
    for (*is_new_domain = false;; *is_new_domain = true) {
        Step step = files->trace ? waves_next(files, traced, err) : STEP_END;
        if (step != STEP_END)
            return step;
        waves_close(files);
        if ((step = cursor_next_domain(&scan->cursor, err)) != STEP_MORE)
            return step;
        if (!waves_open(files, scan->cursor.trace, &scan->selection, WITH_INSTRUCTIONS, err))
            return STEP_FAILED;
    }
}

Step capture_scan_next_markers(CaptureScan *scan, MarkerSource *source, const Regions *regions, unsigned how,
                               sqtt_error *err) {
    for (;;) {
        Step step = marker_source_next(source, err);
        if (step != STEP_END)
            return step;
        marker_source_close(source);
        if ((step = cursor_next_engine(&scan->cursor, !regions->count, err)) != STEP_MORE)
            return step;
        if (!marker_source_open(source, &scan->cursor, regions, how, err))
            return STEP_FAILED;
    }
}

Table *table_of_domains(Capture *capture, const QueryOptions *options, const Layout *layout, RowAdder *add,
                        sqtt_error *err) {
    Selection selection = selection_of(options);
    Cursor cursor = {.capture = capture, .selection = &selection};
    Table *table = table_from_structs(capture->context, layout, NULL, 0, err);
    Step step = table ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && (step = cursor_next_domain(&cursor, err)) == STEP_MORE)
        if (!add(table, cursor.trace, options, err))
            step = STEP_FAILED;
    cursor_close(&cursor);
    return table_if(table, step == STEP_END && conditions_check(&selection.conditions, err));
}

void mark_sums_partial(Table *table) {
    static const char *const sums[] = {"hits",    "latency",   "stall",   "idle",       "cycles", "hidden",
                                       "exposed", "count",     "entries", "iterations", "before", "inside",
                                       "after",   "elsewhere", "busy",    "samples",    "issued", "stalled"};
    for (int column = 0; column < table->column_count; column++)
        for (size_t i = 0; i < COUNT_OF(sums); i++)
            table->columns[column].partial |= !strcmp(table->columns[column].name->bytes, sums[i]);
}
