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
    FIELD_VIA(TEXT, CostRow, code, own_source),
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
    FIELD(INTEGER, CostRow, offset),
    CATEGORY(CostRow, purpose, PURPOSES),
    FIELD(INTEGER, CostRow, live_vgprs),
};
enum { FIELDS_BEFORE_FACTS = 16 };
static const Layout COST_LAYOUT = LAYOUT(CostRow, FIELDS),
                    SHORT_LAYOUT = {FIELDS, FIELDS_BEFORE_FACTS, sizeof(CostRow)};

/* The texts that rows share. A missing access or kind has NULL. */
typedef struct {
    Context *context;
    const Generation *generation;
    const Text *units[UNIT_COUNT], *accesses[NO_ACCESS + 1], *kinds[NO_KIND + 1], *purposes[NO_PURPOSE + 1];
    const CodePart *part;
    const Dataflow *flow; /* NULL if no facts are wanted */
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
        if (limits) {
            buffer_add_byte(list, '=');
            buffer_add_integer(list, limits[counter]);
        }
    }
    return !list->failed && (!list->length || (*text = intern_buffer(spelling->context, list)));
}

/* False if memory ran out. */
static bool add_facts(CostRow *row, size_t at, Spelling *spelling) {
    const CodeRow *code = row->code;
    const Facts *facts = &code->facts;
    row->unit = spelling->units[facts->unit];
    row->access = spelling->accesses[facts->access];
    row->kind = spelling->kinds[facts->kind];
    row->purpose = spelling->purposes[purpose_of_row(spelling->flow, &spelling->part->code, at)];
    if (is_certain(spelling->flow, at))
        row->live_vgprs = spelling->flow->rows[at].live[FILE_VECTOR];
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
    const CodePart *part = spelling->part;
    /* Lines that the code lacks share one more row, so that the costs still add up. */
    size_t listed = part->code.rows.count, count = listed + (costs->rows[trace->code.rows.count].hits > 0);
    if (!table_reserve(table, (size_t)table->row_count + count, err))
        return false;
    const Layout *layout = spelling->flow ? &COST_LAYOUT : &SHORT_LAYOUT;
    CostRow batch[64];
    size_t filled = 0;
    for (size_t i = 0; i < count; i++) {
        if (i < listed && !part_lists(part, i))
            continue;
        CostRow *row = &batch[filled++];
        Cost cost = costs->rows[i < listed ? part->first + i : trace->code.rows.count];
        *row = (CostRow){.code = i < listed ? &part->code.rows.items[i] : NULL,
                         .domain = trace->domain->name,
                         .cost = cost,
                         .cycles = cost_cycles(cost)};
        row->bytes = row->flops = row->base = row->offset = row->is_scratch = row->is_indexed = row->live_vgprs =
            MISSING;
        row->matrix_cycles = row->code && row->code->matrix_cycles > 0 ? row->code->matrix_cycles : MISSING;
        if (row->code && spelling->flow && !add_facts(row, i, spelling))
            return fail_memory(err);
        if (filled == COUNT_OF(batch) && !table_append_structs(table, layout, batch, filled, err))
            return false;
        filled %= COUNT_OF(batch);
    }
    return table_append_structs(table, layout, batch, filled, err);
}

typedef struct {
    QueryOptions query;
    int64_t from, to, occurrence;
    bool no_facts;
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
    bool ok = (spelling.part = capture_code_part(question->capture, trace, err)) != NULL;
    if (ok && !((const CodeOptions *)question->options)->no_facts)
        ok = (spelling.wave_sizes = list_wave_sizes(question, err)) &&
             (spelling.flow = dataflow_of(trace, &spelling.part->code, err));
    ok = ok && add_rows(table, trace, costs, &spelling, err);
    result_release(spelling.part);
    result_release(spelling.flow);
    free(spelling.wave_sizes);
    buffer_free(&spelling.scratch);
    result_release(costs);
    return ok;
}

static Table *query_code(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    const Layout *layout = ((const CodeOptions *)options)->no_facts ? &SHORT_LAYOUT : &COST_LAYOUT;
    return table_of_domains(capture, options, layout, add_code, err);
}

const Query QUERY_CODE = {"code", query_code,
                          OPTIONS(CodeOptions, WHERE_OPTION, INTEGER_OPTION(CodeOptions, from, 0, MAX_CYCLE),
                                  INTEGER_OPTION(CodeOptions, to, 0, MAX_CYCLE),
                                  INTEGER_OPTION(CodeOptions, occurrence, 0, MAX_CYCLE),
                                  FLAG_OPTION(CodeOptions, no_facts))};
