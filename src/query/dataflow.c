/* capture:dataflow() and capture:live_values() */
#include "analysis/dataflow.h"

#include "analysis/purposes.h"
#include "query/capture_scan.h"

typedef struct {
    const CodeRow *producer, *reader; /* the second consumes the value, or has it live before it */
    const Text *domain, *name, *file, *role;
} ValueRow;

static const char *const ROLE_NAMES[ROLE_WRITE] = {"operand", "address", "accumulator", "kept", "implied"};
static const char *const FILE_NAMES[REGISTER_FILE_COUNT] = {"vector", "accumulator", "scalar", "special"};
static const Vocabulary ROLES = VOCABULARY(ROLE_NAMES), FILES = VOCABULARY(FILE_NAMES);

static const Field EDGE_FIELDS[] = {
    FIELD(TEXT, ValueRow, domain),
    FIELD_VIA_AS("producer", INTEGER, ValueRow, producer, line),
    FIELD_VIA_AS("consumer", INTEGER, ValueRow, reader, line),
    FIELD_AS("register", TEXT, ValueRow, name),
    CATEGORY(ValueRow, role, ROLES),
};
static const Field LIVE_FIELDS[] = {
    FIELD(TEXT, ValueRow, domain),
    FIELD_VIA(INTEGER, ValueRow, reader, line),
    FIELD_AS("register", TEXT, ValueRow, name),
    CATEGORY(ValueRow, file, FILES),
    FIELD_VIA_AS("producer", INTEGER, ValueRow, producer, line),
    FIELD_AS("use", TEXT, ValueRow, role),
};
static const Layout EDGE_LAYOUT = LAYOUT(ValueRow, EDGE_FIELDS), LIVE_LAYOUT = LAYOUT(ValueRow, LIVE_FIELDS);

typedef struct {
    Table *table;
    const Question *question;
    const CodePart *part;
    const CodeRow *rows; /* of that */
    const Dataflow *flow;
    ValueSearch search;
    const Text *names[REGISTER_COUNT];
} ValueListing;

static bool add_row(ValueListing *listing, const Layout *layout, ValueRow row, int number, sqtt_error *err) {
    Context *context = listing->table->context;
    if (!listing->names[number]) {
        Buffer text = {0};
        spell_registers(&text, number, number);
        listing->names[number] = intern_buffer(context, &text);
        buffer_free(&text);
    }
    row.domain = listing->question->trace->domain->name;
    row.name = listing->names[number];
    if (!row.name || !row.role || !(row.file = intern_string(context, FILE_NAMES[file_of_register(number)])))
        return fail_memory(err);
    return table_append_structs(listing->table, layout, &row, 1, err);
}

static bool is_repeated(const Dataflow *flow, size_t row, const RegisterUse *use) {
    for (const RegisterUse *earlier = flow->uses.items + flow->rows[row].first_use; earlier < use; earlier++)
        if (earlier->number == use->number)
            return true;
    return false;
}

static bool add_edges_to(ValueListing *listing, size_t row, sqtt_error *err) {
    FOR_USES (use, listing->flow, row) {
        if (use->role >= ROLE_IMPLIED || is_repeated(listing->flow, row, use))
            continue;
        ValueRow edge = {.reader = &listing->rows[row],
                         .role = intern_string(listing->table->context, ROLE_NAMES[use->role])};
        value_search_begin(&listing->search, listing->flow);
        value_search_add(&listing->search, use->value);
        for (const Value *value; (value = value_search_next(&listing->search, listing->flow));) {
            edge.producer = value->origin == ORIGIN_WRITTEN ? &listing->rows[value->row] : NULL;
            if (!add_row(listing, &EDGE_LAYOUT, edge, use->number, err))
                return false;
        }
    }
    return context_proceed(listing->table->context, err);
}

static bool list_edges(ValueListing *listing, sqtt_error *err) {
    for (size_t row = 0; row < listing->flow->row_count; row++) {
        if (!part_lists(listing->part, row))
            continue;
        if (!is_certain(listing->flow, row) && block_at(&listing->flow->graph, row)->is_reached)
            table_note_gaps(listing->table, LACKS_ROWS);
        if (is_followed(listing->flow, row) && !add_edges_to(listing, row, err))
            return false;
    }
    return true;
}

/* Of those that may have made it, the last in the listing: in a loop, the one of the iteration before. */
static const CodeRow *producer_of(ValueListing *listing, uint32_t id) {
    int32_t last = NO_ROW;
    value_search_begin(&listing->search, listing->flow);
    value_search_add(&listing->search, id);
    for (const Value *value; (value = value_search_next(&listing->search, listing->flow));)
        if (value->origin == ORIGIN_WRITTEN && value->row > last)
            last = value->row;
    return last == NO_ROW ? NULL : &listing->rows[last];
}

static const char *use_of(const Value *value, const CodeRow *producer, bool is_carried) {
    if (is_carried)
        return "carried";
    if (value->is_accumulated || (producer && producer->facts.class_id == CLASS_MATRIX))
        return "accumulator";
    Purpose purpose = purpose_of_ends(value->ends);
    if (producer && producer->facts.access == ACCESS_LOAD && producer->facts.unit < UNIT_SCALAR_MEMORY)
        return "loaded";
    return PURPOSE_NAMES[purpose == NO_PURPOSE ? PURPOSE_MIXED : purpose];
}

static bool list_live_at(ValueListing *listing, const Flow *loops, int32_t row, sqtt_error *err) {
    const Dataflow *flow = listing->flow;
    int32_t loop = loops->sites.items[row].loop;
    bool is_used_in_loop[REGISTER_COUNT] = {0};
    for (size_t i = 0; loop != NO_LOOP && i < flow->row_count; i++)
        if (loop_holds(loops, loop, loops->sites.items[i].loop))
            FOR_USES (use, flow, i)
                is_used_in_loop[use->number] = true;
    for (const Lifetime *own = flow->lifetimes.items; own < flow->lifetimes.items + flow->lifetimes.count; own++) {
        const Value *value = &flow->values.items[own->value];
        if (row < own->first || row > own->last || file_of_register(value->number) == FILE_SPECIAL)
            continue;
        ValueRow live = {.producer = producer_of(listing, own->value), .reader = &listing->rows[row]};
        bool is_carried = loop != NO_LOOP && !is_used_in_loop[value->number];
        live.role = intern_string(listing->table->context, use_of(value, live.producer, is_carried));
        if (!add_row(listing, &LIVE_LAYOUT, live, value->number, err))
            return false;
    }
    return true;
}

typedef struct {
    QueryOptions query;
    int64_t line;
} LiveOptions;

static int32_t find_peak(const Dataflow *flow) {
    int32_t peak = NO_ROW, most = -1;
    for (int32_t row = 0; row < (int32_t)flow->row_count; row++) {
        int32_t live = flow->rows[row].live[FILE_VECTOR] + flow->rows[row].live[FILE_ACCUMULATOR];
        if (live > most && is_followed(flow, (size_t)row)) {
            peak = row;
            most = live;
        }
    }
    return peak;
}

static bool list_live(ValueListing *listing, sqtt_error *err) {
    Trace *trace = listing->question->trace;
    int64_t line = ((const LiveOptions *)listing->question->options)->line;
    int32_t row = line == MISSING ? find_peak(listing->flow) : code_row_of_line(&trace->code, (uint64_t)line);
    if (line != MISSING && row >= 0) {
        size_t own = (size_t)row - listing->part->first;
        row = own < listing->flow->row_count ? (int32_t)own : NO_ROW;
    }
    if (row < 0 || !is_certain(listing->flow, (size_t)row))
        table_note_gaps(listing->table, LACKS_ROWS);
    if (row < 0)
        return true;
    const Flow *loops = capture_flow(listing->question->capture, trace, err);
    Flow own_loops = loops ? flow_in_part(loops, listing->part) : (Flow){0};
    bool ok = loops && list_live_at(listing, &own_loops, row, err);
    result_release(loops);
    return ok;
}

static bool add_rows(Table *table, const Question *question, bool (*list)(ValueListing *, sqtt_error *),
                     sqtt_error *err) {
    const CodePart *part = capture_code_part(question->capture, question->trace, err);
    if (!part)
        return false;
    ValueListing listing = {table, question, part, part->code.rows.items,
                            .flow = dataflow_of(question->trace, &part->code, err)};
    bool ok = listing.flow && list(&listing, err);
    if (ok && listing.search.failed)
        ok = fail_memory(err);
    value_search_free(&listing.search);
    result_release(listing.flow);
    result_release(part);
    return ok;
}

static bool add_edges(Table *table, const Question *question, sqtt_error *err) {
    return add_rows(table, question, list_edges, err);
}

static bool add_live_values(Table *table, const Question *question, sqtt_error *err) {
    return add_rows(table, question, list_live, err);
}

static Table *query_dataflow(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &EDGE_LAYOUT, add_edges, err);
}

static Table *query_live_values(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &LIVE_LAYOUT, add_live_values, err);
}

const Query QUERY_DATAFLOW = {"dataflow", query_dataflow, NO_OPTIONS};
const Query QUERY_LIVE_VALUES = {"live_values", query_live_values,
                                 OPTIONS(LiveOptions, INTEGER_OPTION(LiveOptions, line, 1, MAX_CYCLE))};
