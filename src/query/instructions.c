/* capture:instructions() and :code() */
#include "decode/costs.h"
#include "decode/opcodes.h"
#include "decode/wave_stream.h"
#include "query/capture_scan.h"

#define CODE_FIELDS(Row) \
    FIELD_VIA(TEXT, Row, code, text), FIELD_VIA(TEXT, Row, code, source), FIELD_VIA(TEXT, Row, code, opcode), \
        FIELD_VIA_AS("class", TEXT, Row, code, class_name)

typedef struct {
    const Wave *wave;
    const CodeRow *code;
    const Text *category;
    int64_t time, stall, duration, idle, cycles, line;
} InstructionRow;

typedef struct {
    CaptureScan base;
    WaveStream files;
    TracedWave wave; /* with the instructions not yet given */
    bool is_v2;
    const Text *categories[CATEGORY_COUNT];
    InstructionRow rows[BATCH_ROWS];
} InstructionScan;

static Step next_wave(InstructionScan *self, sqtt_error *err) {
    Tour *tour = &self->base.tour;
    Step step = self->files.trace ? waves_next(&self->files, &self->wave, err) : STEP_END;
    if (step != STEP_END)
        return step;
    waves_close(&self->files);
    if ((step = tour_next_domain(tour, err)) != STEP_MORE)
        return step;
    self->is_v2 = trace_is_v2(tour->trace);
    for (uint32_t i = 0; i < CATEGORY_COUNT; i++) {
        const char *name = category_name(i, self->is_v2);
        self->categories[i] = name ? intern_string(trace_context(tour->trace), name) : NULL;
        if (name && !self->categories[i])
            return step_out_of_memory(err);
    }
    return waves_open(&self->files, tour->trace, &self->base.selection, true, err) ? STEP_MORE : STEP_FAILED;
}

static Step produce_instructions(Scan *scan, sqtt_error *err) {
    InstructionScan *self = (InstructionScan *)scan;
    if (!self->wave.instruction_count)
        return next_wave(self, err);
    const CodeRow *code = self->base.tour.trace->code.rows.items;
    size_t taken = min_size(BATCH_ROWS, self->wave.instruction_count), count = 0;
    for (const Instruction *at = self->wave.instructions, *end = at + taken; at < end; at++) {
        bool is_matched = at->row != UNMATCHED_ROW;
        self->rows[count] =
            (InstructionRow){.wave = self->wave.wave,
                             .code = at->row >= 0 ? &code[at->row] : NULL,
                             .category = at->category < CATEGORY_COUNT ? self->categories[at->category] : NULL,
                             .time = at->time,
                             .stall = self->is_v2 ? MISSING : at->stall,
                             .duration = at->duration,
                             .idle = at->idle,
                             .cycles = is_matched ? at->duration + at->idle : MISSING,
                             .line = is_matched ? at->line : MISSING};
        count += is_matched || self->base.options.unmatched;
    }
    self->wave.instructions += taken;
    self->wave.instruction_count -= taken;
    return struct_scan_offer(scan, self->rows, count);
}

static void close_instructions(Scan *scan) {
    InstructionScan *self = (InstructionScan *)scan;
    waves_close(&self->files);
    tour_end(&self->base.tour);
}

Table *query_instructions(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, InstructionRow, time),
        FIELD(INTEGER, InstructionRow, stall),
        FIELD(INTEGER, InstructionRow, duration),
        FIELD(INTEGER, InstructionRow, line),
        FIELD(INTEGER, InstructionRow, idle),
        FIELD(INTEGER, InstructionRow, cycles),
        CODE_FIELDS(InstructionRow),
        FIELD(TEXT, InstructionRow, category),
        WAVE_FIELDS(InstructionRow),
    };
    static const StructSource source =
        CAPTURE_SOURCE(InstructionScan, InstructionRow, fields, produce_instructions, close_instructions);
    return capture_table(capture, &source, options, err);
}

typedef struct {
    const CodeRow *code;
    const Text *domain;
    Cost cost;
    int64_t cycles;
} CostRow;

static const Field COST_FIELDS[] = {
    FIELD_VIA(INTEGER, CostRow, code, line),
    CODE_FIELDS(CostRow),
    FIELD_AS("hits", INTEGER, CostRow, cost.hits),
    FIELD_AS("latency", INTEGER, CostRow, cost.latency),
    FIELD_AS("stall", INTEGER, CostRow, cost.stall),
    FIELD_AS("idle", INTEGER, CostRow, cost.idle),
    FIELD(INTEGER, CostRow, cycles),
    FIELD_VIA_AS("function", TEXT, CostRow, code, function_name),
    FIELD_VIA(INTEGER, CostRow, code, code_object),
    FIELD_VIA(INTEGER, CostRow, code, address),
    FIELD(TEXT, CostRow, domain),
};

static bool append_code(Table *table, Trace *trace, const Selection *selection, sqtt_error *err) {
    Costs costs;
    size_t count = trace->code.rows.count;
    bool ok = costs_compute(trace, selection, &costs, err);
    /* Lines that code.json lacks share one more row, so that the costs still add up. */
    size_t total = count + (ok && costs.rows[count].hits > 0);
    ok = ok && table_reserve(table, (size_t)table->row_count + total, err);
    for (size_t i = 0; ok && i < total; i++) {
        Cost cost = costs.rows[i];
        CostRow row = {i < count ? &trace->code.rows.items[i] : NULL, trace->domain->name, cost,
                       add_known(cost.latency, cost.idle)};
        Cell *columns[COUNT_OF(COST_FIELDS)];
        for (size_t column = 0; column < COUNT_OF(COST_FIELDS); column++)
            columns[column] = table->cells[column] + table->row_count;
        layout_gather(&(Layout)LAYOUT(CostRow, COST_FIELDS), ALL_COLUMNS, &row, 1, columns);
        table->row_count++;
    }
    for (int column = 0; column < table->column_count; column++)
        table->columns[column].partial |= costs.is_known && costs.is_partial && COST_FIELDS[column].via == DIRECT &&
                                          COST_FIELDS[column].type == TYPE_INTEGER;
    free(costs.rows);
    return ok;
}

Table *query_code(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    Selection selection = selection_of(options);
    Tour tour = {.capture = capture, .selection = &selection};
    Table *table = table_from_structs(capture->context, &(Layout)LAYOUT(CostRow, COST_FIELDS), NULL, 0, err);
    Step step = table ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && (step = tour_next_domain(&tour, err)) == STEP_MORE)
        if (!append_code(table, tour.trace, &selection, err))
            step = STEP_FAILED;
    tour_end(&tour);
    return table_if(table, step == STEP_END && conditions_check(&selection.conditions, err));
}
