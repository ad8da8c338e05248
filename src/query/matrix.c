/* capture:matrix() and :late_waves() */
#include "analysis/late_waves.h"

#include "query/capture_scan.h"

#define STARVED_FIELD(name, cause) FIELD_AS(name, INTEGER, MatrixUnit, starved[cause])

static const Field FIELDS[] = {
    FIELD_VIA(INTEGER, MatrixUnit, wave, se),
    FIELD_VIA(INTEGER, MatrixUnit, wave, cu),
    FIELD_VIA(INTEGER, MatrixUnit, wave, simd),
    TOTAL(MatrixUnit, busy),
    FIELD(INTEGER, MatrixUnit, span),
    STARVED_FIELD("memory_wait", STARVED_BY_MEMORY_WAIT),
    STARVED_FIELD("lds_wait", STARVED_BY_LDS_WAIT),
    STARVED_FIELD("barrier", STARVED_BY_BARRIER),
    STARVED_FIELD("memory_issue", STARVED_BY_MEMORY_ISSUE),
    STARVED_FIELD("valu", STARVED_BY_VALU),
    FIELD(INTEGER, MatrixUnit, other),
    FIELD(INTEGER, MatrixUnit, header),
    TOTAL(MatrixUnit, loop_busy),
    FIELD(INTEGER, MatrixUnit, loop_span),
    FIELD(INTEGER, MatrixUnit, waves),
    FIELD(INTEGER, MatrixUnit, instructions),
    FIELD(INTEGER, MatrixUnit, unknown),
    WAVE_DOMAIN_FIELD(MatrixUnit),
};
static const Layout MATRIX_LAYOUT = LAYOUT(MatrixUnit, FIELDS);

/* Sets *use to NULL where the trace cannot say. With no code, nothing tells a matrix instruction from another; with no
 * stall, nothing says when it issued. */
static bool ask_matrix_use(const Question *question, const MatrixUse **use, sqtt_error *err) {
    Trace *trace = question->trace;
    *use = NULL;
    if (!trace->code.rows.count || !trace->index.has.stalls)
        return true;
    const Flow *flow = capture_flow(question->capture, trace, err);
    const MainLoops *main = flow ? capture_main_loops(question->capture, trace, flow, err) : NULL;
    *use = main ? matrix_use_of(trace, &question->waves, flow, main->longest, err) : NULL;
    result_release(main);
    result_release(flow);
    return *use != NULL;
}

static bool add_units(Table *table, const Question *question, sqtt_error *err) {
    const MatrixUse *use;
    if (!ask_matrix_use(question, &use, err))
        return false;
    if (!use)
        return true;
    if (use->base.is_partial)
        table_note_gaps(table, use->units.count ? LACKS_ROWS | LACKS_TERMS : LACKS_ROWS);
    for (size_t i = 0; i < use->units.count; i++)
        if (use->units.items[i].unknown)
            table_note_gaps(table, LACKS_TERMS);
    bool ok = table_append_structs(table, &MATRIX_LAYOUT, use->units.items, use->units.count, err);
    result_release(use);
    return ok;
}

static Table *query_matrix(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &MATRIX_LAYOUT, add_units, err);
}

const Query QUERY_MATRIX = {"matrix", query_matrix, OPTIONS(QueryOptions, WHERE_OPTION)};

typedef struct {
    const CodeRow *code;
    const Text *domain, *cause;
    int64_t cycles;
} LateRow;

static const Field LATE_FIELDS[] = {
    FIELD(TEXT, LateRow, domain),
    FIELD_VIA(INTEGER, LateRow, code, line),
    FIELD_VIA(TEXT, LateRow, code, text),
    CATEGORY(LateRow, cause, CAUSES),
    TOTAL(LateRow, cycles),
    FIELD_VIA(TEXT, LateRow, code, source),
};
static const Layout LATE_LAYOUT = LAYOUT(LateRow, LATE_FIELDS);

static bool add_late_waves(Table *table, const Question *question, sqtt_error *err) {
    const Code *code = &question->trace->code;
    const MatrixUse *use;
    if (!ask_matrix_use(question, &use, err))
        return false;
    if (!use)
        return true;
    const LateWaves *late = late_waves_of(question->trace, &question->waves, use, err);
    result_release(use);
    if (!late)
        return false;
    note_if_partial(table, &late->base);
    bool ok = true;
    for (size_t i = 0; ok && i < late->charges.count; i++) {
        Charge charged = late->charges.items[i];
        LateRow row = {charged_row(charged.key, code), question->trace->domain->name,
                       intern_string(table->context, CAUSE_NAMES[charged_cause(charged.key, code)]), charged.cycles};
        ok = row.cause ? table_append_structs(table, &LATE_LAYOUT, &row, 1, err) : fail_memory(err);
    }
    result_release(late);
    return ok;
}

static Table *query_late_waves(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &LATE_LAYOUT, add_late_waves, err);
}

const Query QUERY_LATE_WAVES = {"late_waves", query_late_waves, OPTIONS(QueryOptions, WHERE_OPTION)};
