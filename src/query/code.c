/* capture:code() */
#include "analysis/dataflow.h"
#include "analysis/purposes.h"
#include "isa/catalogue.h"
#include "query/capture_scan.h"

typedef struct {
    const CodeRow *code;
    const Text *domain, *unit, *access, *kind, *mnemonic, *counters, *limits, *purpose;
    Cost cost;
    int64_t cycles, matrix_cycles, bytes, flops, base, offset, is_scratch, is_indexed, live_vgprs;
} CostRow;

static const Vocabulary UNITS = VOCABULARY(UNIT_NAMES), ACCESSES = VOCABULARY(ACCESS_NAMES),
                        KINDS = VOCABULARY(KIND_NAMES), PURPOSES = VOCABULARY(PURPOSE_NAMES);

static const Field FIELDS[] = {
    FIELD_VIA(INTEGER, CostRow, code, line),
    CODE_FIELDS(CostRow),
    COST_FIELDS(CostRow),
    FIELD_VIA_AS("function", TEXT, CostRow, code, function_name),
    FIELD_VIA(INTEGER, CostRow, code, code_object),
    FIELD_VIA(INTEGER, CostRow, code, address),
    FIELD(INTEGER, CostRow, matrix_cycles),
    FIELD(TEXT, CostRow, domain),
    CATEGORY(CostRow, unit, UNITS),
    CATEGORY(CostRow, access, ACCESSES),
    FIELD(INTEGER, CostRow, bytes),
    FIELD(INTEGER, CostRow, flops),
    FIELD(BOOLEAN, CostRow, is_scratch),
    FIELD(TEXT, CostRow, counters),
    FIELD(TEXT, CostRow, limits),
    CATEGORY(CostRow, kind, KINDS),
    FIELD(TEXT, CostRow, mnemonic),
    FIELD(INTEGER, CostRow, base),
    FIELD(BOOLEAN, CostRow, is_indexed),
    FIELD_VIA(TEXT, CostRow, code, own_source),
    FIELD(INTEGER, CostRow, offset),
    CATEGORY(CostRow, purpose, PURPOSES),
    FIELD(INTEGER, CostRow, live_vgprs),
};
static const Layout COST_LAYOUT = LAYOUT(CostRow, FIELDS);

/* The texts that rows share. A missing access or kind has NULL. */
typedef struct {
    Context *context;
    const Generation *generation;
    const Text *units[UNIT_COUNT], *accesses[NO_ACCESS + 1], *kinds[NO_KIND + 1], *purposes[NO_PURPOSE + 1];
    const Dataflow *flow;
    Buffer scratch;
    int *wave_sizes; /* by function, after one for the rows that have none */
} Spelling;

/* "vmcnt lgkmcnt", or with limits "vmcnt=1 lgkmcnt=0". False if memory ran out. */
static bool spell_counters(Spelling *spelling, unsigned mask, const uint8_t *limits, const Text **text) {
    Buffer *list = &spelling->scratch;
    list->length = 0;
    for (; mask; mask &= mask - 1) {
        Counter counter = (Counter)__builtin_ctz(mask);
        buffer_add_string(list, list->length ? " " : "");
        buffer_add_string(list, wait_counter_name(counter, spelling->generation));
        if (limits)
            buffer_format(list, "=%d", limits[counter]);
    }
    return !list->failed && (!list->length || (*text = intern_buffer(spelling->context, list)));
}

/* False if memory ran out. */
static bool add_facts(CostRow *row, Spelling *spelling) {
    const CodeRow *code = row->code;
    const Facts *facts = &code->facts;
    row->unit = spelling->units[facts->unit];
    row->access = spelling->accesses[facts->access];
    row->kind = spelling->kinds[facts->kind];
    row->matrix_cycles = code->matrix_cycles > 0 ? code->matrix_cycles : MISSING;
    row->bytes = bytes_of_row(code, spelling->wave_sizes);
    row->flops = facts->flops ? facts->flops : MISSING;
    row->base = code->operands.base == NO_BASE ? MISSING : code->operands.base;
    if (facts->unit == UNIT_SCALAR_MEMORY && row->base != MISSING && code->operands.immediate >= 0)
        row->offset = code->operands.immediate;
    row->is_scratch = facts->unit == UNIT_SCRATCH;
    row->is_indexed = row->is_scratch ? code->operands.has_vector_address : MISSING;
    Chars mnemonic = mnemonic_of(chars_of_text(code->opcode));
    row->mnemonic =
        chars_length(mnemonic) == code->opcode->length ? code->opcode : intern_chars(spelling->context, mnemonic);
    return row->mnemonic && spell_counters(spelling, facts->counters.joins, NULL, &row->counters) &&
           spell_counters(spelling, facts->counters.waits_on, facts->counters.limits, &row->limits);
}

static bool add_rows(Table *table, const Trace *trace, const Costs *costs, Spelling *spelling, sqtt_error *err) {
    /* Lines that the code lacks share one more row, so that the costs still add up. */
    size_t listed = trace->code.rows.count, count = listed + (costs->rows[listed].hits > 0);
    if (!table_reserve(table, (size_t)table->row_count + count, err))
        return false;
    CostRow batch[64];
    for (size_t i = 0; i < count; i++) {
        CostRow *row = &batch[i % COUNT_OF(batch)];
        *row = (CostRow){.code = i < listed ? &trace->code.rows.items[i] : NULL,
                         .domain = trace->domain->name,
                         .cost = costs->rows[i],
                         .cycles = cost_cycles(costs->rows[i])};
        row->matrix_cycles = row->bytes = row->flops = row->base = row->offset = row->is_scratch = row->is_indexed =
            row->live_vgprs = MISSING;
        if (row->code && is_certain(spelling->flow, i))
            row->live_vgprs = spelling->flow->rows[i].live[FILE_VECTOR];
        if (row->code)
            row->purpose = spelling->purposes[purpose_of_row(spelling->flow, &trace->code, i)];
        if (row->code && !add_facts(row, spelling))
            return fail_memory(err);
        bool is_full = row == &batch[COUNT_OF(batch) - 1] || i + 1 == count;
        if (is_full && !table_append_structs(table, &COST_LAYOUT, batch, (size_t)(row + 1 - batch), err))
            return false;
    }
    return true;
}

typedef struct {
    QueryOptions query;
    int64_t from, to, occurrence;
} CodeOptions;

static CostScope executions_of(const CodeOptions *options) {
    return (CostScope){.is_timed = options->from != MISSING || options->to != MISSING,
                       .is_one_occurrence = options->occurrence != MISSING,
                       .from = options->from == MISSING ? -1 : options->from,
                       .to = options->to == MISSING ? INT64_MAX : options->to,
                       .occurrence = options->occurrence};
}

static bool add_code(Table *table, const Question *question, sqtt_error *err) {
    Trace *trace = question->trace;
    Spelling spelling = {table->context, trace->generation, .wave_sizes = NULL};
    if (!intern_all(table->context, UNIT_NAMES, UNIT_COUNT, spelling.units) ||
        !intern_all(table->context, ACCESS_NAMES, NO_ACCESS, spelling.accesses) ||
        !intern_all(table->context, KIND_NAMES, NO_KIND, spelling.kinds) ||
        !intern_all(table->context, PURPOSE_NAMES, NO_PURPOSE, spelling.purposes))
        return fail_memory(err);
    CostPlan plan = {executions_of((const CodeOptions *)question->options),
                     .may_take_totals = filter_takes_every_wave(question->filter, trace)};
    const Costs *costs = costs_of(trace, &question->waves, &plan, err);
    if (!costs)
        return false;
    if (costs->is_known && costs->base.is_partial)
        table_note_gaps(table, LACKS_TERMS);
    spelling.wave_sizes = list_wave_sizes(question, err);
    spelling.flow = spelling.wave_sizes ? dataflow_of(trace, err) : NULL;
    bool ok = spelling.flow && add_rows(table, trace, costs, &spelling, err);
    result_release(spelling.flow);
    free(spelling.wave_sizes);
    buffer_free(&spelling.scratch);
    result_release(costs);
    return ok;
}

static Table *query_code(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &COST_LAYOUT, add_code, err);
}

const Query QUERY_CODE = {"code", query_code,
                          OPTIONS(CodeOptions, WHERE_OPTION, INTEGER_OPTION(CodeOptions, from, 0, MAX_CYCLE),
                                  INTEGER_OPTION(CodeOptions, to, 0, MAX_CYCLE),
                                  INTEGER_OPTION(CodeOptions, occurrence, 0, MAX_CYCLE))};
