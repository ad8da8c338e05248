/* capture:waits() and :wait_links() */
#include "analysis/waits.h"

#include "analysis/wait_links.h"
#include "query/capture_scan.h"

typedef struct {
    const CodeRow *code;
    const Text *domain, *cause;
    Cost cost;
    int64_t cycles, hidden, exposed;
} WaitRow;

static const Field WAIT_FIELDS[] = {
    FIELD_VIA(INTEGER, WaitRow, code, line),
    FIELD_VIA(TEXT, WaitRow, code, text),
    FIELD_VIA(TEXT, WaitRow, code, source),
    CLASS_FIELD(WaitRow),
    CATEGORY(WaitRow, cause, CAUSES),
    TOTAL_AS("hits", WaitRow, cost.hits),
    TOTAL_AS("latency", WaitRow, cost.latency),
    TOTAL_AS("blocked", WaitRow, cost.stall),
    TOTAL_AS("idle", WaitRow, cost.idle),
    TOTAL(WaitRow, cycles),
    TOTAL(WaitRow, hidden),
    TOTAL(WaitRow, exposed),
    FIELD(TEXT, WaitRow, domain),
};
static const Layout WAIT_LAYOUT = LAYOUT(WaitRow, WAIT_FIELDS);

static bool add_wait(Table *table, const Trace *trace, const CostEntry *wait, sqtt_error *err) {
    WaitRow row = {.code = code_row_at(&trace->code, (size_t)wait->site),
                   .domain = trace->domain->name,
                   .cause = intern_string(table->context, CAUSE_NAMES[wait->cause]),
                   .cost = wait->cost,
                   .cycles = cost_cycles(wait->cost),
                   .hidden = wait->hidden};
    if (!row.cause)
        return fail_memory(err);
    row.exposed = row.hidden == MISSING ? MISSING : row.cycles - row.hidden;
    return table_append_structs(table, &WAIT_LAYOUT, &row, 1, err);
}

static bool add_waits(Table *table, const Question *question, sqtt_error *err) {
    const WaitCosts *costs = wait_costs_of(question->trace, &question->waves, err);
    if (!costs)
        return false;
    note_if_partial(table, &costs->base);
    bool ok = true;
    for (size_t i = 0; ok && i < costs->entries.count; i++)
        ok = add_wait(table, question->trace, &costs->entries.items[i], err);
    result_release(costs);
    return ok;
}

static Table *query_waits(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &WAIT_LAYOUT, add_waits, err);
}

const Query QUERY_WAITS = {"waits", query_waits, OPTIONS(QueryOptions, WHERE_OPTION)};

typedef struct {
    const Text *domain;
    const CodeRow *load_code;
    int64_t line, load, count;
    bool recorded;
} LinkRow;

static const Field LINK_FIELDS[] = {
    FIELD(INTEGER, LinkRow, line),
    FIELD(INTEGER, LinkRow, load),
    FIELD_VIA_AS("load_text", TEXT, LinkRow, load_code, text),
    FIELD_VIA_AS("load_source", TEXT, LinkRow, load_code, source),
    TOTAL(LinkRow, count),
    FIELD(BOOLEAN, LinkRow, recorded),
    FIELD(TEXT, LinkRow, domain),
};
static const Layout LINK_LAYOUT = LAYOUT(LinkRow, LINK_FIELDS);

typedef struct {
    QueryOptions query;
    bool reconstruct; /* ignore the links that were recorded */
} LinkOptions;

static bool add_links(Table *table, const Question *question, sqtt_error *err) {
    Trace *trace = question->trace;
    const LinkOptions *options = (const LinkOptions *)question->options;
    const CountedLinks *counted = wait_links_of(trace, &question->waves, options->reconstruct, err);
    if (!counted)
        return false;
    note_if_partial(table, &counted->base);
    bool ok = true;
    for (size_t i = 0; ok && i < counted->links.count; i++) {
        WaitLink link = counted->links.items[i].link;
        int32_t load = code_row_of_line(&trace->code, link.load);
        LinkRow row = {trace->domain->name, load >= 0 ? &trace->code.rows.items[load] : NULL,
                       link.wait,           link.load,
                       link.count,          counted->links.items[i].is_recorded};
        ok = table_append_structs(table, &LINK_LAYOUT, &row, 1, err);
    }
    result_release(counted);
    return ok;
}

static Table *query_wait_links(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &LINK_LAYOUT, add_links, err);
}

const Query QUERY_WAIT_LINKS = {"wait_links", query_wait_links,
                                OPTIONS(LinkOptions, WHERE_OPTION, FLAG_OPTION(LinkOptions, reconstruct))};
