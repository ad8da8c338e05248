/* capture:matrix() */
#include "analysis/matrix.h"

#include "query/capture_scan.h"

#define STARVED_FIELD(name, cause) FIELD_AS(name, INTEGER, MatrixUnit, starved[cause])

static const Field FIELDS[] = {
    FIELD_VIA(INTEGER, MatrixUnit, wave, se),
    FIELD_VIA(INTEGER, MatrixUnit, wave, cu),
    FIELD_VIA(INTEGER, MatrixUnit, wave, simd),
    TOTAL(MatrixUnit, busy),
    FIELD(INTEGER, MatrixUnit, span),
    STARVED_FIELD("memory_wait", CAUSE_MEMORY_WAIT),
    STARVED_FIELD("lds_wait", CAUSE_LDS_WAIT),
    STARVED_FIELD("barrier", CAUSE_BARRIER),
    STARVED_FIELD("memory_issue", CAUSE_MEMORY_ISSUE),
    STARVED_FIELD("valu", CAUSE_VALU),
    FIELD(INTEGER, MatrixUnit, other),
    FIELD(INTEGER, MatrixUnit, header),
    FIELD(INTEGER, MatrixUnit, loop_busy),
    FIELD(INTEGER, MatrixUnit, loop_span),
    FIELD(INTEGER, MatrixUnit, waves),
    FIELD(INTEGER, MatrixUnit, instructions),
    FIELD(INTEGER, MatrixUnit, unknown),
    WAVE_DOMAIN_FIELD(MatrixUnit),
};
static const Layout MATRIX_LAYOUT = LAYOUT(MatrixUnit, FIELDS);

static bool add_units(Table *table, const Question *question, sqtt_error *err) {
    Trace *trace = question->trace;
    if (!check_architecture(question, err))
        return false;
    /* With no code, nothing tells a matrix instruction from another; with no stall, nothing says when it issued. */
    if (!trace->code.rows.count || !trace->index.has.stalls)
        return true;
    const Flow *flow = capture_flow(question->capture, trace, err);
    if (!flow)
        return false;
    const MatrixUse *use = matrix_use_of(trace, &question->waves, flow, matrix_model_of(question), err);
    result_release(flow);
    if (!use)
        return false;
    if (use->base.is_partial)
        table_note_gaps(table, use->units.count ? LACKS_ROWS | LACKS_TERMS : LACKS_ROWS);
    for (size_t i = 0; i < use->units.count; i++)
        if (use->units.items[i].unknown)
            table_note_gaps(table, LACKS_TERMS);
    bool ok = table_append_structs(table, &MATRIX_LAYOUT, use->units.items, use->units.count, err);
    result_release(use);
    return ok;
}

Table *query_matrix(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &MATRIX_LAYOUT, add_units, err);
}
