/* capture:kernel_times() */
#include "analysis/kernel_times.h"

#include "analysis/clock.h"
#include "query/capture_scan.h"
#include "source/dispatch_links.h"
#include "source/dispatches.h"

/* Identical launches differ by a few percent in the waves that reach the traced engines. */
static const double MOST_SHAPE_CHANGE = 1.25;

typedef struct {
    const Text *domain, *kernel, *fault, *build, *shape, *grid;
    int64_t elapsed_cycles, busy_cycles, launched, engines, listed, traced, simds, launched_simds, traced_engines;
    int64_t dispatch, dispatch_id, agent, cus, workgroups, workgroup_size;
    Cell elapsed_ns, waves_per_engine;
    bool uncertain, overlapped, queued;
} TimeRow;

static const char *const FAULT_NAMES[] = {NULL,        "no-launches",   "lost-data", "never-retired",
                                          "cut-short", "began-earlier", "no-waves"};
static const Vocabulary FAULTS = VOCABULARY(FAULT_NAMES);

static const Field TIME_FIELDS[] = {
    FIELD(TEXT, TimeRow, domain),
    FIELD(TEXT, TimeRow, kernel),
    TOTAL(TimeRow, elapsed_cycles),
    FIELD(REAL, TimeRow, elapsed_ns),
    FIELD(INTEGER, TimeRow, engines),
    FIELD(INTEGER, TimeRow, launched),
    FIELD(INTEGER, TimeRow, listed),
    FIELD(INTEGER, TimeRow, traced),
    FIELD(INTEGER, TimeRow, simds),
    CATEGORY(TimeRow, fault, FAULTS),
    FIELD(INTEGER, TimeRow, dispatch),
    FIELD(TEXT, TimeRow, build),
    FIELD(TEXT, TimeRow, shape),
    FIELD(INTEGER, TimeRow, agent),
    TOTAL(TimeRow, busy_cycles),
    FIELD(BOOLEAN, TimeRow, uncertain),
    FIELD(BOOLEAN, TimeRow, overlapped),
    FIELD(BOOLEAN, TimeRow, queued),
    FIELD(INTEGER, TimeRow, launched_simds),
    FIELD(INTEGER, TimeRow, traced_engines),
    FIELD(REAL, TimeRow, waves_per_engine),
    FIELD(TEXT, TimeRow, grid),
    FIELD(INTEGER, TimeRow, dispatch_id),
    FIELD(INTEGER, TimeRow, cus),
    FIELD(INTEGER, TimeRow, workgroups),
    FIELD(INTEGER, TimeRow, workgroup_size),
};
static const Layout TIME_LAYOUT = LAYOUT(TimeRow, TIME_FIELDS);

typedef struct {
    VEC(TimeRow) rows;
    Context *context;
    bool lacks_host_trace; /* it cannot be read */
} Timing;

static TimeRow row_of(const KernelTimes *times, const KernelTime *time, const Clock *clock) {
    TimeRow row = {.elapsed_cycles = time->cycles,
                   .busy_cycles = time->busy,
                   .launched = MISSING,
                   .engines = MISSING,
                   .listed = time->listed,
                   .traced = time->traced,
                   .simds = time->simds,
                   .launched_simds = MISSING,
                   .traced_engines = times->engines,
                   .dispatch_id = MISSING,
                   .cus = MISSING,
                   .workgroups = MISSING,
                   .workgroup_size = MISSING,
                   .elapsed_ns = MISSING_CELL,
                   .waves_per_engine = MISSING_CELL,
                   .uncertain = time->is_uncertain,
                   .overlapped = time->is_overlapped,
                   .queued = time->has_queued};
    if (time->cycles == MISSING)
        return row;
    row.launched = time->launched;
    row.engines = time->engines;
    row.cus = time->cus;
    row.launched_simds = times->simds;
    row.waves_per_engine = real_cell((double)time->launched / (double)times->engines);
    if (clock->kind != CLOCK_CYCLES)
        row.elapsed_ns = real_cell((double)((long double)time->cycles * clock->ns_per_cycle));
    return row;
}

/* A time needs no host trace, so damage to one is only a warning. */
static bool find_link(Timing *timing, const Question *question, const DispatchLink **link, sqtt_error *err) {
    Inputs *inputs = question->capture->inputs;
    if (timing->lacks_host_trace || (*link = link_dispatches(inputs, question->trace, err)))
        return true;
    timing->lacks_host_trace = is_damage(err);
    if (timing->lacks_host_trace && !inputs->tally.counts[DIAGNOSTIC_UNREADABLE_FILE])
        tally_add(&inputs->tally, DIAGNOSTIC_UNREADABLE_FILE, "%s", err->message);
    return timing->lacks_host_trace;
}

/* A grid counts work-items. */
static void count_workgroups(TimeRow *row, const LaunchShape *shape) {
    const int64_t grid[] = {shape->grid_x, shape->grid_y, shape->grid_z};
    const int64_t group[] = {shape->workgroup_x, shape->workgroup_y, shape->workgroup_z};
    int64_t count = 1, size = 1;
    if (grid[0] < 1 || group[0] < 1)
        return;
    for (size_t axis = 0; axis < COUNT_OF(grid); axis++) {
        int64_t side = max_i64(group[axis], 1);
        if (__builtin_mul_overflow(count, (max_i64(grid[axis], 1) - 1) / side + 1, &count) ||
            __builtin_mul_overflow(size, side, &size))
            return;
    }
    row->workgroups = count;
    row->workgroup_size = size;
}

static bool add_domain(void *data, const Question *question, sqtt_error *err) {
    Timing *timing = data;
    Trace *trace = question->trace;
    const DispatchLink *link = NULL;
    if (!inputs_find_dispatches(question->capture->inputs, trace, err) || !find_link(timing, question, &link, err))
        return false;
    KernelTimes times;
    Clock clock = clock_of(trace, 0, false);
    int64_t agent = agent_of_domain(question->capture->inputs, trace->domain);
    bool ok = kernel_times_compute(trace, &question->filter->base, &times);
    for (size_t i = 0; ok && i < trace->dispatches.count; i++) {
        const KernelTime *time = &times.times[i];
        if (time->has_waves ? !time->selected : !filter_takes_dispatch(question->filter, trace, i + 1))
            continue;
        const HostDispatch *linked = linked_dispatch(link, i + 1);
        TimeRow row = row_of(&times, time, &clock);
        row.domain = trace->domain->name;
        row.kernel = trace->dispatches.items[i].kernel->name;
        row.build = trace->dispatches.items[i].kernel->build;
        row.dispatch = (int64_t)i + 1;
        row.agent = agent;
        if (linked) {
            row.shape = row.grid = linked->shape.label;
            row.dispatch_id = linked->id;
            count_workgroups(&row, &linked->shape);
        }
        ok = (!time->fault || (row.fault = intern_string(timing->context, FAULT_NAMES[time->fault]))) &&
             vec_push(&timing->rows, row);
    }
    free(times.times);
    return ok || fail_memory(err);
}

static uint64_t id_of(const Text *text) {
    return text ? text->id : 0;
}

/* A dispatch that no traced wave ran has no code in its folder. If its name has only one build, it is of that one. */
static bool lend_builds(Timing *timing) {
    enum { SEVERAL = 1 };
    IntMap builds = {0}; /* by name */
    bool ok = true;
    for (TimeRow *row = timing->rows.items; ok && row < timing->rows.items + timing->rows.count; row++) {
        uint64_t known = intmap_get(&builds, id_of(row->kernel)), own = (uintptr_t)row->build;
        if (row->kernel && own)
            ok = intmap_put(&builds, row->kernel->id, !known || known == own ? own : SEVERAL);
    }
    for (TimeRow *row = timing->rows.items; ok && row < timing->rows.items + timing->rows.count; row++)
        if (!row->build && row->kernel && intmap_get(&builds, row->kernel->id) != SEVERAL)
            row->build = intmap_get_pointer(&builds, row->kernel->id);
    intmap_free(&builds);
    return ok;
}

static double waves_of(const TimeRow *row) {
    return row->launched == MISSING ? 0 : row->waves_per_engine.real;
}

static int by_build(const TimeRow *a, const TimeRow *b) {
    if (a->kernel != b->kernel)
        return id_of(a->kernel) < id_of(b->kernel) ? -1 : 1;
    return (id_of(a->build) > id_of(b->build)) - (id_of(a->build) < id_of(b->build));
}

static int by_build_and_size(const void *left, const void *right) {
    const TimeRow *a = *(TimeRow *const *)left, *b = *(TimeRow *const *)right;
    int order = by_build(a, b);
    return order ? order : (waves_of(a) > waves_of(b)) - (waves_of(a) < waves_of(b));
}

/* Shapes differ by a quarter, so two digits keep them apart. */
static const Text *name_shape(Context *context, double waves) {
    return intern_format(context, waves < 10 ? "%.2g waves/SE" : "%.0f waves/SE", waves);
}

/* The rows are those of one build, the smallest first. A shape is named after its smallest launch. One with a fault
 * may have had more waves than it shows, so it begins no shape while there is a larger one to join. */
static bool name_shapes(TimeRow *const *rows, size_t count, Context *context) {
    const TimeRow *smallest = NULL;
    size_t whole = 0; /* the next row that has no fault */
    for (size_t i = 0; i < count; i++) {
        while (whole < count && (whole < i || rows[whole]->fault))
            whole++;
        const TimeRow *model = whole < count ? rows[whole] : rows[count - 1];
        if (smallest && waves_of(rows[i]) <= MOST_SHAPE_CHANGE * waves_of(smallest)) {
            rows[i]->shape = smallest->shape;
        } else if (model->launched != MISSING) {
            if (!(rows[i]->shape = name_shape(context, waves_of(model))))
                return false;
            smallest = model == rows[i] ? model : smallest;
        }
    }
    return true;
}

/* For the rows that have no grid. */
static bool find_shapes(Timing *timing) {
    VEC(TimeRow *) order = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < timing->rows.count; i++)
        ok = timing->rows.items[i].grid || vec_push(&order, &timing->rows.items[i]);
    vec_sort(&order, by_build_and_size);
    for (size_t first = 0, end = 0; ok && first < order.count; first = end) {
        while (end < order.count && !by_build(order.items[first], order.items[end]))
            end++;
        ok = name_shapes(order.items + first, end - first, timing->context);
    }
    vec_free(&order);
    return ok;
}

static Table *table_of_times(const Capture *capture, const Timing *timing, sqtt_error *err) {
    Table *table = table_from_structs(capture->context, &TIME_LAYOUT, timing->rows.items, timing->rows.count, err);
    if (table && (capture->search->lacks_inputs || (capture->found->lacks_domains && !capture->is_by_domain)))
        table_note_gaps(table, LACKS_ROWS);
    for (size_t i = 0; table && i < timing->rows.count; i++)
        if (timing->rows.items[i].fault && timing->rows.items[i].elapsed_cycles != MISSING)
            table_note_gaps(table, LACKS_TERMS);
    return table;
}

static Table *query_kernel_times(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    Timing timing = {.context = capture->context};
    bool ok = ask_domains(capture, options, add_domain, &timing, err) &&
              (!timing.rows.count || (lend_builds(&timing) && find_shapes(&timing)) || fail_memory(err));
    Table *table = ok ? table_of_times(capture, &timing, err) : NULL;
    vec_free(&timing.rows);
    return table;
}

const Query QUERY_KERNEL_TIMES = {"kernel_times", query_kernel_times, NO_OPTIONS};
