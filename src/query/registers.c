/* capture:registers() */
#include "analysis/hoisting.h"
#include "analysis/purposes.h"
#include "query/capture_scan.h"

typedef struct {
    const CodeRow *code, *chain, *earliest, *last_use, *address_load, *doubted;
    const Text *domain, *reads, *writes, *purposes, *held_by, *doubt;
    int64_t live[FILE_SPECIAL];
} RegisterRow;

static const char *const DOUBT_NAMES[DOUBT_COUNT] = {"",        "indirect",       "cut_short",
                                                     "indexed", "unknown_opcode", "no_operands"};
static const Vocabulary HOLDS = VOCABULARY(HOLD_NAMES), DOUBTS = VOCABULARY(DOUBT_NAMES);

static const Field FIELDS[] = {
    FIELD(TEXT, RegisterRow, domain),
    FIELD_VIA(INTEGER, RegisterRow, code, line),
    FIELD(TEXT, RegisterRow, reads),
    FIELD(TEXT, RegisterRow, writes),
    FIELD_AS("live_vgprs", INTEGER, RegisterRow, live[FILE_VECTOR]),
    FIELD_AS("live_agprs", INTEGER, RegisterRow, live[FILE_ACCUMULATOR]),
    FIELD_AS("live_sgprs", INTEGER, RegisterRow, live[FILE_SCALAR]),
    FIELD(TEXT, RegisterRow, purposes),
    FIELD_VIA_AS("chain_line", INTEGER, RegisterRow, chain, line),
    FIELD_VIA_AS("earliest_line", INTEGER, RegisterRow, earliest, line),
    CATEGORY(RegisterRow, held_by, HOLDS),
    FIELD_VIA_AS("last_use_line", INTEGER, RegisterRow, last_use, line),
    FIELD_VIA_AS("address_line", INTEGER, RegisterRow, address_load, line),
    CATEGORY(RegisterRow, doubt, DOUBTS),
    FIELD_VIA_AS("doubt_line", INTEGER, RegisterRow, doubted, line),
};
static const Layout REGISTER_LAYOUT = LAYOUT(RegisterRow, FIELDS);

typedef struct {
    Context *context;
    const Code *code;
    const Dataflow *flow;
    int32_t *chains;
    ValueSearch search;
    Buffer text;
} RegisterListing;

/* In rising order, with neighbours as a range. NULL if memory ran out. */
static const Text *list_registers(RegisterListing *listing, size_t row, bool are_written) {
    enum { WORDS = REGISTER_COUNT / 64 + 1 };
    uint64_t words[WORDS] = {0};
    FOR_USES (use, listing->flow, row)
        if ((use->role == ROLE_WRITE) == are_written && use->number != REGISTER_MODE)
            words[use->number / 64] |= UINT64_C(1) << use->number % 64;
    listing->text.length = 0;
    for (int first = 0; first < REGISTER_COUNT;) {
        uint64_t rest = words[first / 64] >> first % 64;
        if (!(rest & 1)) {
            first += rest ? __builtin_ctzll(rest) : 64 - first % 64;
            continue;
        }
        int end = first + 1;
        while (words[end / 64] >> end % 64 & 1 && file_of_register(end) == file_of_register(first))
            end++;
        buffer_add_string(&listing->text, listing->text.length ? " " : "");
        spell_registers(&listing->text, first, end - 1);
        first = end;
    }
    return listing->text.length ? intern_buffer(listing->context, &listing->text) : intern_string(listing->context, "");
}

/* NULL if memory ran out. */
static const Text *list_purposes(RegisterListing *listing, size_t row) {
    unsigned ends = listing->flow->rows[row].ends[0] | listing->flow->rows[row].ends[1];
    Purpose only = purpose_of_ends(ends);
    listing->text.length = 0;
    for (int purpose = 0; purpose < PURPOSE_MIXED; purpose++)
        if (ends >> purpose & 1 || purpose == (int)only) {
            buffer_add_string(&listing->text, listing->text.length ? " " : "");
            buffer_add_string(&listing->text, PURPOSE_NAMES[purpose]);
        }
    return intern_buffer(listing->context, &listing->text);
}

static const CodeRow *row_or_null(const Code *code, int32_t row) {
    return row == NO_ROW ? NULL : &code->rows.items[row];
}

/* False if memory ran out. */
static bool describe_row(RegisterListing *listing, size_t at, RegisterRow *row) {
    const Dataflow *flow = listing->flow;
    const Block *block = block_at(&flow->graph, at);
    if (flow->rows[at].doubt < DOUBT_UNKNOWN_OPCODE &&
        (!(row->reads = list_registers(listing, at, false)) || !(row->writes = list_registers(listing, at, true))))
        return false;
    if (block->is_reached && block->doubt) {
        row->doubted = row_or_null(listing->code, block->doubted_row);
        if (!(row->doubt = intern_string(listing->context, DOUBT_NAMES[block->doubt])))
            return false;
    }
    for (int file = 0; file < FILE_SPECIAL; file++)
        row->live[file] = block_is_followed(block) ? flow->rows[at].live[file] : MISSING;
    if (purpose_of_row(flow, listing->code, at) != NO_PURPOSE) {
        row->chain = row_or_null(listing->code, listing->chains[at]);
        if (!(row->purposes = list_purposes(listing, at)))
            return false;
    }
    if (!block_is_followed(block) || row->code->facts.unit != UNIT_MEMORY || row->code->facts.access != ACCESS_LOAD)
        return true;
    Hoisting hoisting = hoisting_of(flow, listing->code, (int32_t)at, &listing->search);
    row->earliest = row_or_null(listing->code, hoisting.earliest);
    row->last_use = row_or_null(listing->code, hoisting.last_use);
    row->address_load = row_or_null(listing->code, hoisting.address_load);
    return !listing->search.failed && (row->held_by = intern_string(listing->context, HOLD_NAMES[hoisting.hold]));
}

static bool add_registers(Table *table, const Question *question, sqtt_error *err) {
    const CodePart *part = capture_code_part(question->capture, question->trace, err);
    if (!part)
        return false;
    RegisterListing listing = {table->context, &part->code, dataflow_of(question->trace, &part->code, err),
                               .chains = NULL};
    bool ok = listing.flow && ((listing.chains = find_chains(listing.flow, listing.code)) || fail_memory(err));
    for (size_t i = 0; ok && i < listing.code->rows.count; i++) {
        if (!part_lists(part, i))
            continue;
        RegisterRow row = {.code = &listing.code->rows.items[i], .domain = question->trace->domain->name};
        ok = describe_row(&listing, i, &row) ? table_append_structs(table, &REGISTER_LAYOUT, &row, 1, err)
                                             : fail_memory(err);
    }
    free(listing.chains);
    value_search_free(&listing.search);
    buffer_free(&listing.text);
    result_release(listing.flow);
    result_release(part);
    return ok;
}

static Table *query_registers(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &REGISTER_LAYOUT, add_registers, err);
}

const Query QUERY_REGISTERS = {"registers", query_registers, NO_OPTIONS};
