#include "query/capture_scan.h"

const NamedQuery TABLE_QUERIES[] = {
    {"accesses", query_accesses, NULL},
    {"code", query_code, "where"},
    {"diagnostics", query_diagnostics, "so_far"},
    {"domains", query_domains, NULL},
    {"funcmap", query_funcmap, NULL},
    {"instructions", query_instructions, "unmatched"},
    {"markers", query_markers, NULL},
    {"records", query_records, NULL},
    {"scopes", query_scopes, "whole_wave"},
    {"waves", query_waves, NULL},
    {NULL, NULL, NULL},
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
    }
    return table_from_source(capture->context, source, state, &capture->closed, err);
}

bool capture_scan_open(Scan *scan, sqtt_error *err) {
    CaptureScan *self = (CaptureScan *)scan;
    const CaptureTable *state = scan->table->state;
    self->options = state->options;
    self->selection = (Selection){scan->hints, struct_scan_wants(scan, "wave")};
    self->tour = (Tour){.capture = state->capture, .selection = &self->selection};
    return capture_proceed(state->capture, err);
}

Table *wave_columns(Context *context, sqtt_error *err) {
    typedef struct {
        const Wave *wave;
    } Row;
    static const Field fields[] = {WAVE_FIELDS(Row)};
    return table_from_structs(context, &(Layout)LAYOUT(Row, fields), NULL, 0, err);
}
