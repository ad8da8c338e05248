/* capture:waste() */
#include "analysis/waste.h"

#include "analysis/dataflow.h"
#include "query/capture_scan.h"

typedef struct {
    const CodeRow *code, *core;
    const Text *domain, *waste, *idiom;
    int64_t held_registers;
} WasteRow;

static const Vocabulary WASTES = VOCABULARY(WASTE_NAMES), IDIOMS = VOCABULARY(IDIOM_NAMES);

static const Field FIELDS[] = {
    FIELD(TEXT, WasteRow, domain),
    FIELD_VIA(INTEGER, WasteRow, code, line),
    FIELD_VIA(TEXT, WasteRow, code, text),
    CATEGORY(WasteRow, waste, WASTES),
    CATEGORY(WasteRow, idiom, IDIOMS),
    FIELD_VIA_AS("core_line", INTEGER, WasteRow, core, line),
    FIELD(INTEGER, WasteRow, held_registers),
};
static const Layout WASTE_LAYOUT = LAYOUT(WasteRow, FIELDS);

static bool add_row(Table *table, const Trace *trace, const Code *code, size_t at, Waste waste, sqtt_error *err) {
    WasteRow row = {.code = &code->rows.items[at],
                    .domain = trace->domain->name,
                    .waste = intern_string(table->context, WASTE_NAMES[waste.kind]),
                    .held_registers = waste.kind == WASTE_INVARIANT ? waste.held_registers : MISSING};
    if (waste.kind == WASTE_EXPANSION) {
        row.core = &code->rows.items[waste.expansion.core];
        row.idiom = intern_string(table->context, IDIOM_NAMES[waste.expansion.idiom]);
    }
    if (!row.waste || (row.core && !row.idiom))
        return fail_memory(err);
    return table_append_structs(table, &WASTE_LAYOUT, &row, 1, err);
}

static bool add_waste(Table *table, const Question *question, sqtt_error *err) {
    Trace *trace = question->trace;
    const CodePart *part = capture_code_part(question->capture, trace, err);
    const Dataflow *flow = part ? dataflow_of(trace, &part->code, err) : NULL;
    const Flow *loops = flow ? capture_flow(question->capture, trace, err) : NULL;
    Flow own_loops = loops ? flow_in_part(loops, part) : (Flow){0};
    Waste *waste = loops ? find_waste(flow, &own_loops, &part->code, trace->generation) : NULL;
    bool ok = waste || (loops && fail_memory(err));
    for (size_t i = 0; ok && i < flow->row_count; i++) {
        if (!part_lists(part, i))
            continue;
        if (!is_certain(flow, i) && block_at(&flow->graph, i)->is_reached)
            table_note_gaps(table, LACKS_ROWS);
        ok = waste[i].kind == NO_WASTE || add_row(table, trace, &part->code, i, waste[i], err);
    }
    result_release(part);
    free(waste);
    result_release(loops);
    result_release(flow);
    return ok;
}

static Table *query_waste(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &WASTE_LAYOUT, add_waste, err);
}

const Query QUERY_WASTE = {"waste", query_waste, NO_OPTIONS};
