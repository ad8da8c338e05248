/* capture:work() and :wait_sums() */
#include "analysis/work.h"

#include <math.h>

#include "query/stacks.h"
#include "source/dispatches.h"

typedef struct {
    QueryOptions query;
    WorkSplit per;
} WorkOptions;

static const char *const SPLIT_NAMES[] = {"dispatch", "cu", "loop", "scope", NULL};

typedef struct {
    const Text *domain, *kernel;
    const Wave *on_cu;
    WorkRow work;
    int64_t dispatch;
    Cell flops_spread, bytes_spread;
} NamedWork;

#define FIGURE(name, figure) TOTAL_AS(name, NamedWork, work.figures[figure])

static const Field FIELDS[] = {
    FIELD(TEXT, NamedWork, domain),
    FIELD(INTEGER, NamedWork, dispatch),
    FIELD(TEXT, NamedWork, kernel),
    FIGURE("waves", WORK_WAVES),
    FIGURE("matrix_flops", WORK_MATRIX_FLOPS),
    FIGURE("matrix_cycles", WORK_MATRIX_CYCLES),
    FIGURE("load_bytes", WORK_LOAD_BYTES),
    FIGURE("store_bytes", WORK_STORE_BYTES),
    FIGURE("scratch_bytes", WORK_SCRATCH_BYTES),
    FIGURE("lds_bytes", WORK_LDS_BYTES),
    FIGURE("cu_cycles", WORK_CU_CYCLES),
    FIGURE("loading_cycles", WORK_LOADING_CYCLES),
    FIGURE("byte_cycles", WORK_BYTE_CYCLES),
    FIGURE("timed_loads", WORK_TIMED_LOADS),
    FIELD_AS("median_latency", INTEGER, NamedWork, work.median_latency),
    FIGURE("vector_cycles", WORK_VECTOR_CYCLES),
    FIGURE("simd_cycles", WORK_SIMD_CYCLES),
    FIGURE("instructions", WORK_INSTRUCTIONS),
    FIGURE("cus", WORK_CUS),
    FIELD(REAL, NamedWork, flops_spread),
    FIELD(REAL, NamedWork, bytes_spread),
    FIELD_VIA(INTEGER, NamedWork, on_cu, se),
    FIELD_VIA(INTEGER, NamedWork, on_cu, cu),
    FIELD_AS("header", INTEGER, NamedWork, work.header),
    FIELD_AS("scope", TEXT, NamedWork, work.scope),
};
static const Layout WORK_LAYOUT = LAYOUT(NamedWork, FIELDS);

/* The standard deviation over the mean. */
static Cell spread_of(int64_t sum, double squares, int64_t waves) {
    if (sum == MISSING)
        return MISSING_CELL;
    return real_cell(sum ? sqrt(fmax(0, squares * (double)waves / ((double)sum * (double)sum) - 1)) : 0);
}

static bool add_rows(Table *table, const Trace *trace, const Work *work, sqtt_error *err) {
    for (const WorkRow *own = work->rows.items; own < work->rows.items + work->rows.count; own++) {
        const int64_t *figures = own->figures;
        int64_t bytes = add_known(figures[WORK_LOAD_BYTES], figures[WORK_STORE_BYTES]);
        NamedWork row = {.domain = trace->domain->name,
                         .kernel = own->dispatch ? trace->dispatches.items[own->dispatch - 1].kernel->name : NULL,
                         .on_cu = own->on_cu,
                         .work = *own,
                         .dispatch = own->dispatch ? own->dispatch : MISSING,
                         .flops_spread = spread_of(figures[WORK_MATRIX_FLOPS], own->squared_flops, figures[WORK_WAVES]),
                         .bytes_spread = spread_of(bytes, own->squared_bytes, figures[WORK_WAVES])};
        if (!table_append_structs(table, &WORK_LAYOUT, &row, 1, err))
            return false;
    }
    return true;
}

/* Sets *work, or leaves it NULL if there is nothing to count. */
static bool ask_work(Table *table, const Question *question, WorkSplit split, const Work **work, sqtt_error *err) {
    Trace *trace = question->trace;
    if (question->waves.count && !trace->code.rows.count)
        table_note_gaps(table, LACKS_ROWS);
    if (!question->waves.count || !trace->code.rows.count)
        return true;
    WorkPlan plan = {.split = split};
    if (plan.split == WORK_PER_SCOPE)
        plan.scopes = scopes_asked_for(question);
    if (!inputs_find_dispatches(question->capture->inputs, trace, err))
        return false;
    if (plan.split == WORK_PER_LOOP && !(plan.flow = capture_flow(question->capture, trace, err)))
        return false;
    plan.wave_sizes = list_wave_sizes(question, err);
    *work = plan.wave_sizes ? work_of(trace, &question->waves, &plan, err) : NULL;
    if (*work && (*work)->base.is_partial)
        table_note_gaps(table, LACKS_ROWS | LACKS_TERMS);
    result_release(plan.flow);
    free((void *)plan.wave_sizes);
    return *work != NULL;
}

static bool add_work(Table *table, const Question *question, sqtt_error *err) {
    if (question->waves.count && !question->trace->index.has.stalls) {
        table_note_gaps(table, LACKS_ROWS);
        return true;
    }
    const Work *work = NULL;
    bool ok = ask_work(table, question, ((const WorkOptions *)question->options)->per, &work, err) &&
              (!work || add_rows(table, question->trace, work, err));
    result_release(work);
    return ok;
}

static Table *query_work(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &WORK_LAYOUT, add_work, err);
}

const Query QUERY_WORK = {"work", query_work,
                          OPTIONS(WorkOptions, WHERE_OPTION, REGIONS_OPTION, WHOLE_WAVE_OPTION,
                                  CHOICE_OPTION(WorkOptions, per, SPLIT_NAMES))};

typedef struct {
    const CodeRow *code, *wait, *counted_wait, *gap_wait;
    const Text *domain;
    WaitSum sum;
} NamedSum;

#define SUM(name) TOTAL_AS(#name, NamedSum, sum.name)

static const Field SUM_FIELDS[] = {
    FIELD_VIA(INTEGER, NamedSum, code, line),
    FIELD_VIA_AS("wait_line", INTEGER, NamedSum, wait, line),
    FIELD_VIA_AS("counted_line", INTEGER, NamedSum, counted_wait, line),
    FIELD_VIA_AS("gap_line", INTEGER, NamedSum, gap_wait, line),
    SUM(hits),
    SUM(waited),
    SUM(flight),
    SUM(held),
    SUM(held_cover),
    SUM(held_flight),
    SUM(needless),
    SUM(idle),
    SUM(idle_gaps),
    FIELD(TEXT, NamedSum, domain),
};
static const Layout SUM_LAYOUT = LAYOUT(NamedSum, SUM_FIELDS);

static bool add_wait_sums(Table *table, const Question *question, sqtt_error *err) {
    const Work *work = NULL;
    bool ok = ask_work(table, question, WORK_PER_DISPATCH, &work, err);
    for (size_t i = 0; ok && work && i < work->waits.sums.count; i++) {
        WaitSum sum = work->waits.sums.items[i];
        NamedSum row = {sum.code, sum.wait, sum.counted_wait, sum.gap_wait, question->trace->domain->name, sum};
        ok = table_append_structs(table, &SUM_LAYOUT, &row, 1, err);
    }
    result_release(work);
    return ok;
}

static Table *query_wait_sums(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &SUM_LAYOUT, add_wait_sums, err);
}

const Query QUERY_WAIT_SUMS = {"wait_sums", query_wait_sums, NO_OPTIONS};
