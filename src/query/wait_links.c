/* capture:wait_links(): which memory instructions each wait retired. */
#include "analysis/wait_counters.h"
#include "query/capture_scan.h"
#include "trace/wave_stream.h"

typedef struct {
    const Text *domain;
    const CodeRow *load_code;
    int64_t line, load, count;
    bool recorded;
} LinkRow;

static const Field FIELDS[] = {
    FIELD(INTEGER, LinkRow, line),
    FIELD(INTEGER, LinkRow, load),
    FIELD_VIA_AS("load_text", TEXT, LinkRow, load_code, text),
    FIELD_VIA_AS("load_source", TEXT, LinkRow, load_code, source),
    FIELD(INTEGER, LinkRow, count),
    FIELD(BOOLEAN, LinkRow, recorded),
    FIELD(TEXT, LinkRow, domain),
};
static const Layout LINK_LAYOUT = LAYOUT(LinkRow, FIELDS);

typedef struct {
    Trace *trace;
    VEC(LinkRow) rows;
    IntMap numbers[2]; /* of rows, from 1, by the two lines: reconstructed, and recorded */
    WaitTracker waits;
    WaveList without_links;
} Linking;

static bool count_link(Linking *linking, WaitLink link, bool recorded) {
    uint64_t key = (uint64_t)link.wait << 32 | link.load, number = intmap_get(&linking->numbers[recorded], key);
    if (!number) {
        const Code *code = &linking->trace->code;
        int32_t row = code_row_of_line(code, link.load);
        LinkRow added = {
            linking->trace->domain->name, row >= 0 ? &code->rows.items[row] : NULL, link.wait, link.load, 0, recorded};
        if (!vec_push(&linking->rows, added) ||
            !intmap_put(&linking->numbers[recorded], key, number = linking->rows.count))
            return false;
    }
    linking->rows.items[number - 1].count++;
    return true;
}

static bool take_recorded(Linking *linking, const TracedWave *traced) {
    for (size_t i = 0; i < traced->link_count; i++)
        if (!count_link(linking, traced->links[i], true))
            return false;
    return traced->link_count || vec_push(&linking->without_links, traced->wave);
}

static bool reconstruct(Linking *linking, const TracedWave *traced) {
    WaitTracker *waits = &linking->waits;
    wait_tracker_begin_wave(waits);
    for (size_t i = 0; i < traced->instruction_count; i++) {
        wait_tracker_step(waits, &traced->instructions[i]);
        for (size_t load = 0; load < waits->retired.count; load++) {
            WaitLink link = {traced->instructions[i].line,
                             (uint32_t)waits->code->rows.items[waits->retired.items[load]].line};
            if (!count_link(linking, link, false))
                return false;
        }
    }
    return !waits->failed;
}

static int by_lines(const void *left, const void *right) {
    const LinkRow *a = left, *b = right;
    return a->line != b->line   ? compare_i64(a->line, b->line)
           : a->load != b->load ? compare_i64(a->load, b->load)
                                : a->recorded - b->recorded;
}

static bool add_links(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    Linking linking = {.trace = trace};
    Selection selection = selection_of(options);
    WaveStream stream;
    TracedWave traced;
    Step step = waves_open(&stream, trace, &selection, options->reconstruct ? WITH_INSTRUCTIONS : WITH_LINKS, err)
                    ? STEP_MORE
                    : STEP_FAILED;
    if (!options->reconstruct) {
        while (step == STEP_MORE && (step = waves_next(&stream, &traced, err)) == STEP_MORE)
            step = take_recorded(&linking, &traced) ? step : step_out_of_memory(err);
        if (stream.lacks_some)
            mark_sums_partial(table);
        waves_close(&stream);
        if (step == STEP_END)
            step = waves_open_list(&stream, trace, linking.without_links, WITH_INSTRUCTIONS, err) ? STEP_MORE
                                                                                                  : STEP_FAILED;
        else
            vec_free(&linking.without_links);
    }
    if (step == STEP_MORE && !wait_tracker_start(&linking.waits, trace))
        step = step_out_of_memory(err);
    while (step == STEP_MORE && (step = waves_next(&stream, &traced, err)) == STEP_MORE)
        step = reconstruct(&linking, &traced) ? step : step_out_of_memory(err);
    if (stream.lacks_some)
        mark_sums_partial(table);
    vec_sort(&linking.rows, by_lines);
    bool ok =
        step == STEP_END && table_append_structs(table, &LINK_LAYOUT, linking.rows.items, linking.rows.count, err);
    waves_close(&stream);
    wait_tracker_free(&linking.waits);
    intmap_free(&linking.numbers[0]);
    intmap_free(&linking.numbers[1]);
    vec_free(&linking.rows);
    return ok;
}

Table *query_wait_links(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &LINK_LAYOUT, add_links, err);
}
