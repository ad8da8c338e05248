#include "model/group.h"

#include <math.h>

#include "base/intervals.h"
#include "model/keys.h"
#include "model/transform.h"
#include "model/value_counts.h"

typedef struct {
    union {
        Wide integer_sum;
        double real_sum;
        struct {
            Cell value, rank;
        } chosen;
        struct {
            Cell origin; /* the first value, which is taken off the others so that large integers stay exact */
            double mean, squares;
        } spread;
        ValueCounts values;
        Intervals intervals;
    };
    int64_t count;
    bool saw_missing;
} Accumulator;

typedef struct {
    const Table *input;
    const GroupPlan *plan;
    KeySet keys;
    VEC(Accumulator) accumulators; /* aggregate_count for each key */
    size_t charged_bytes;
    unsigned gaps;
} Grouping;

/* The rows of a batch that one aggregate takes. */
typedef struct {
    const Batch *batch;
    const uint32_t *rows, *numbers;
    size_t count;
} Intake;

static bool keeps_values(AggregateKind kind) {
    return kind == AGGREGATE_DISTINCT || kind == AGGREGATE_PERCENTILE;
}

static bool charge(Grouping *grouping, size_t bytes) {
    bool ok = context_charge(grouping->input->context, bytes);
    grouping->charged_bytes += ok ? bytes : 0;
    return ok;
}

static inline Accumulator *accumulator_of(const Grouping *grouping, size_t key, int aggregate) {
    return &grouping->accumulators.items[key * (size_t)grouping->plan->aggregate_count + (size_t)aggregate];
}

static inline void choose(Accumulator *into, AggregateKind kind, ColumnType type, Cell value, Cell rank) {
    bool wants_least = kind == AGGREGATE_MIN || kind == AGGREGATE_MIN_BY;
    if (!into->count || kind == AGGREGATE_LAST ||
        (kind != AGGREGATE_FIRST && cell_compare(type, rank, into->chosen.rank) * (wants_least ? -1 : 1) > 0)) {
        into->chosen.value = value;
        into->chosen.rank = rank;
    }
}

/* Welford's method. */
static void add_to_spread(Accumulator *into, ColumnType type, Cell cell) {
    if (!into->count)
        into->spread.origin = cell;
    Cell origin = into->spread.origin;
    double value = type == TYPE_REAL ? cell.real - origin.real : (double)((Wide)cell.integer - origin.integer);
    double step = value - into->spread.mean;
    into->spread.mean += step / (double)(into->count + 1);
    into->spread.squares += step * (value - into->spread.mean);
}

static bool accumulate_intervals(Grouping *grouping, int index, Intake intake) {
    const Aggregate *aggregate = &grouping->plan->aggregates[index];
    const Cell *starts = intake.batch->columns[aggregate->column], *stops = intake.batch->columns[aggregate->ranking];
    for (size_t i = 0; i < intake.count; i++) {
        uint32_t row = intake.rows[i];
        Accumulator *into = accumulator_of(grouping, intake.numbers[row], index);
        bool is_known = !is_missing(starts[row]) && !is_missing(stops[row]);
        into->saw_missing |= !is_known;
        into->count += is_known;
        if (is_known && !intervals_add(&into->intervals, starts[row].integer, stops[row].integer))
            return false;
    }
    return charge(grouping, intake.count * sizeof(Interval));
}

static bool keep_value(Grouping *grouping, ValueCounts *values, ColumnType type, Cell value) {
    size_t before = values->capacity;
    return value_counts_add(values, type, value) &&
           (values->capacity == before || charge(grouping, (values->capacity - before) * sizeof *values->items));
}

/* The commonest aggregates, in a loop of their own for each value of `kind`. */
static inline __attribute__((always_inline)) void accumulate_integers(const Grouping *grouping, int index,
                                                                      Intake intake, AggregateKind kind) {
    const Aggregate *aggregate = &grouping->plan->aggregates[index];
    const Cell *values = intake.batch->columns[aggregate->column];
    const Cell *ranks = kind == AGGREGATE_MAX_BY ? intake.batch->columns[aggregate->ranking] : values;
    Accumulator *first = accumulator_of(grouping, 0, index);
    size_t stride = (size_t)grouping->plan->aggregate_count;
    for (size_t i = 0; i < intake.count; i++) {
        uint32_t row = intake.rows[i];
        Accumulator *into = first + intake.numbers[row] * stride;
        if (UNLIKELY(is_missing(ranks[row]))) {
            into->saw_missing = true;
            continue;
        }
        if (kind == AGGREGATE_SUM)
            into->integer_sum += values[row].integer;
        else
            choose(into, kind, TYPE_INTEGER, values[row], ranks[row]);
        into->count++;
    }
}

/* False if it is none of those. */
static bool accumulate_common(const Grouping *grouping, int index, Intake intake) {
    AggregateKind kind = grouping->plan->aggregates[index].kind;
    if (kind == AGGREGATE_SUM || kind == AGGREGATE_MEAN)
        accumulate_integers(grouping, index, intake, AGGREGATE_SUM);
    else if (kind == AGGREGATE_MIN)
        accumulate_integers(grouping, index, intake, AGGREGATE_MIN);
    else if (kind == AGGREGATE_MAX)
        accumulate_integers(grouping, index, intake, AGGREGATE_MAX);
    else if (kind == AGGREGATE_MAX_BY)
        accumulate_integers(grouping, index, intake, AGGREGATE_MAX_BY);
    else
        return false;
    return true;
}

static bool accumulate(Grouping *grouping, int index, Intake intake) {
    const Aggregate *aggregate = &grouping->plan->aggregates[index];
    AggregateKind kind = aggregate->kind;
    if (kind == AGGREGATE_UNION)
        return accumulate_intervals(grouping, index, intake);
    if (aggregate->column == NO_COLUMN) {
        for (size_t i = 0; i < intake.count; i++)
            accumulator_of(grouping, intake.numbers[intake.rows[i]], index)->count++;
        return true;
    }
    int ranking = kind >= AGGREGATE_MIN_BY ? aggregate->ranking : aggregate->column;
    ColumnType type = grouping->input->columns[ranking].type;
    if (type != TYPE_REAL && type != TYPE_TEXT && accumulate_common(grouping, index, intake))
        return true;
    const Cell *values = intake.batch->columns[aggregate->column], *ranks = intake.batch->columns[ranking];
    for (size_t i = 0; i < intake.count; i++) {
        uint32_t row = intake.rows[i];
        Accumulator *into = accumulator_of(grouping, intake.numbers[row], index);
        if (is_missing(ranks[row])) {
            into->saw_missing = true;
            continue;
        }
        if (kind == AGGREGATE_SUM || kind == AGGREGATE_MEAN)
            into->real_sum += values[row].real;
        else if (kind == AGGREGATE_STDDEV)
            add_to_spread(into, type, values[row]);
        else if (keeps_values(kind) && !keep_value(grouping, &into->values, type, values[row]))
            return false;
        else if (!keeps_values(kind) && kind != AGGREGATE_COUNT)
            choose(into, kind, type, values[row], ranks[row]);
        into->count++;
    }
    return true;
}

static bool add_accumulators(Grouping *grouping, size_t key_count) {
    size_t before = grouping->accumulators.count, needed = key_count * (size_t)grouping->plan->aggregate_count;
    if (needed <= before)
        return true;
    if (!charge(grouping, (needed - before) * sizeof(Accumulator)) || !vec_reserve(&grouping->accumulators, needed))
        return false;
    memset(grouping->accumulators.items + before, 0, (needed - before) * sizeof(Accumulator));
    grouping->accumulators.count = needed;
    return true;
}

static bool take_batch(Grouping *grouping, const Batch *batch, sqtt_error *err) {
    uint32_t numbers[BATCH_ROWS], rows[BATCH_ROWS];
    size_t count = 0;
    if (!keys_number(&grouping->keys, batch, grouping->plan->keys, true, numbers) ||
        !add_accumulators(grouping, grouping->keys.count))
        return fail_memory(err);
    for (int index = 0; index < grouping->plan->aggregate_count; index++) {
        const Conditions *only = &grouping->plan->aggregates[index].only;
        if (only->count || count < batch->count)
            count = table_passing_rows(grouping->input, batch, only, rows);
        if (!conditions_check(only, err))
            return false;
        if (!accumulate(grouping, index, (Intake){batch, rows, numbers, count}))
            return fail_memory(err);
    }
    return true;
}

static bool fit(Wide value, const Aggregate *aggregate, Cell *result, sqtt_error *err) {
    if (value > INT64_MAX || value <= INT64_MIN)
        return fail(err, SQTT_ERROR_ARGUMENT, "the %s '%s' does not fit in 64 bits",
                    aggregate->kind == AGGREGATE_SUM ? "sum" : "union", aggregate->name->bytes);
    *result = integer_cell((int64_t)value);
    return true;
}

static Wide length_of(const Intervals *united) {
    Wide length = 0;
    for (size_t i = 0; i < united->count; i++)
        length += (Wide)united->items[i].stop - united->items[i].start;
    return length;
}

static bool conclude(const Aggregate *aggregate, ColumnType type, Accumulator *from, Cell *result, sqtt_error *err) {
    AggregateKind kind = aggregate->kind;
    if (keeps_values(kind) && !value_counts_settle(&from->values))
        return fail_memory(err);
    if (kind == AGGREGATE_UNION && !intervals_unite(&from->intervals))
        return fail_memory(err);
    if (kind == AGGREGATE_COUNT || kind == AGGREGATE_DISTINCT)
        *result = integer_cell(kind == AGGREGATE_COUNT ? from->count : (int64_t)from->values.count);
    else if (!from->count)
        *result = MISSING_CELL;
    else if (kind == AGGREGATE_UNION)
        return fit(length_of(&from->intervals), aggregate, result, err);
    else if (kind == AGGREGATE_MEAN)
        *result = real_cell((type == TYPE_REAL ? from->real_sum : (double)from->integer_sum) / (double)from->count);
    else if (kind == AGGREGATE_STDDEV)
        *result = from->count < 2 ? MISSING_CELL : real_cell(sqrt(from->spread.squares / (double)(from->count - 1)));
    else if (kind == AGGREGATE_PERCENTILE)
        *result = value_counts_percentile(&from->values, type, aggregate->percent);
    else if (kind != AGGREGATE_SUM)
        *result = from->chosen.value;
    else if (type == TYPE_REAL)
        *result = real_cell(from->real_sum);
    else
        return fit(from->integer_sum, aggregate, result, err);
    return true;
}

static Column result_column(const Grouping *grouping, const Aggregate *aggregate) {
    bool lacks_rows = grouping->gaps & LACKS_ROWS;
    if (aggregate->kind == AGGREGATE_COUNT || aggregate->kind == AGGREGATE_DISTINCT)
        return (Column){.name = aggregate->name, .type = TYPE_INTEGER, .partial = lacks_rows};
    Column column = grouping->input->columns[aggregate->column];
    column.name = aggregate->name;
    if (aggregate->kind == AGGREGATE_SUM || aggregate->kind == AGGREGATE_UNION)
        column.partial |= lacks_rows || column.is_from_partial;
    else
        column.is_from_partial |= lacks_rows;
    if (aggregate->kind == AGGREGATE_STDDEV)
        return (Column){
            .name = column.name, .type = TYPE_REAL, .is_from_partial = column.partial || column.is_from_partial};
    if (aggregate->kind == AGGREGATE_MEAN)
        column.type = TYPE_REAL;
    else if (aggregate->kind == AGGREGATE_SUM && column.type == TYPE_BOOLEAN)
        column.type = TYPE_INTEGER;
    return column;
}

static bool fill_result(Table *result, const Grouping *grouping, size_t key_count, sqtt_error *err) {
    const GroupPlan *plan = grouping->plan;
    bool ok = true;
    for (int i = 0; ok && i < plan->key_count; i++)
        ok = table_add_column(result, grouping->input->columns[plan->keys[i]], err);
    for (int i = 0; ok && i < plan->aggregate_count; i++)
        ok = table_add_column(result, result_column(grouping, &plan->aggregates[i]), err);
    ok = ok && table_reserve(result, key_count, err);
    for (size_t key = 0; ok && key < key_count; key++) {
        for (int i = 0; i < plan->key_count; i++)
            result->cells[i][key] = grouping->keys.cells.items[key * (size_t)plan->key_count + (size_t)i];
        for (int i = 0; ok && i < plan->aggregate_count; i++) {
            const Aggregate *aggregate = &plan->aggregates[i];
            Accumulator *from = accumulator_of(grouping, key, i);
            ColumnType type =
                aggregate->column == NO_COLUMN ? TYPE_INTEGER : grouping->input->columns[aggregate->column].type;
            ok = conclude(aggregate, type, from, &result->cells[plan->key_count + i][key], err);
            result->columns[plan->key_count + i].partial |=
                (aggregate->kind == AGGREGATE_SUM || aggregate->kind == AGGREGATE_UNION) && from->saw_missing &&
                from->count;
        }
    }
    result->row_count = (int64_t)key_count;
    table_note_gaps(result, plan->key_count ? grouping->gaps : grouping->gaps & LACKS_TERMS);
    return ok;
}

static ColumnSet columns_needed(const Table *input, const GroupPlan *plan) {
    ColumnSet needed = 0;
    for (int i = 0; i < plan->key_count; i++)
        needed |= column_bit(plan->keys[i]);
    for (const Aggregate *aggregate = plan->aggregates; aggregate < plan->aggregates + plan->aggregate_count;
         aggregate++) {
        needed |= aggregate->column == NO_COLUMN ? 0 : column_bit(aggregate->column);
        needed |= aggregate->kind >= AGGREGATE_MIN_BY ? column_bit(aggregate->ranking) : 0;
        needed |= table_tested_columns(input, &aggregate->only);
    }
    return needed;
}

static void grouping_free(Grouping *grouping) {
    for (size_t i = 0; i < grouping->accumulators.count; i++) {
        AggregateKind kind = grouping->plan->aggregates[i % (size_t)grouping->plan->aggregate_count].kind;
        if (keeps_values(kind))
            vec_free(&grouping->accumulators.items[i].values);
        else if (kind == AGGREGATE_UNION)
            vec_free(&grouping->accumulators.items[i].intervals);
    }
    vec_free(&grouping->accumulators);
    keys_free(&grouping->keys);
    context_refund(grouping->input->context, grouping->charged_bytes);
}

/* Gives STEP_MORE if the source guessed wrong. */
static Step take_rows(Grouping *grouping, Table *input, bool allows_guess, sqtt_error *err) {
    Scan *scan = scan_open(input, columns_needed(input, grouping->plan), NULL, err), *source = scan;
    if (!scan)
        return STEP_FAILED;
    /* A wrong guess may show only in the last row. */
    while (source->input && !source->table->inputs[1] && !source->stops_early)
        source = source->input;
    source->may_guess = allows_guess;
    Step step = STEP_MORE;
    while (step == STEP_MORE && (step = scan_next(scan, err)) == STEP_MORE)
        if (!take_batch(grouping, &scan->batch, err))
            step = STEP_FAILED;
    grouping->gaps = scan->gaps;
    step = source->guessed_wrong ? STEP_MORE : step;
    scan_close(scan);
    return step;
}

Table *table_group(Table *input, const GroupPlan *plan, sqtt_error *err) {
    const Grouping empty = {.input = input, .plan = plan, .keys = {.width = plan->key_count}};
    Grouping grouping = empty;
    Step step = take_rows(&grouping, input, true, err);
    if (step == STEP_MORE) {
        grouping_free(&grouping);
        grouping = empty;
        step = take_rows(&grouping, input, false, err);
    }
    size_t key_count = plan->key_count ? grouping.keys.count : 1;
    bool ok = step == STEP_END && (add_accumulators(&grouping, key_count) || fail_memory(err));
    Table *unsorted = ok ? table_new(input->context, err) : NULL, *result = NULL;
    SortKey order[MAX_COLUMNS];
    for (int i = 0; i < plan->key_count; i++)
        order[i] = (SortKey){.column = i};
    if (unsorted && fill_result(unsorted, &grouping, key_count, err))
        result = table_sort(unsorted, order, plan->key_count, err);
    table_release(unsorted);
    grouping_free(&grouping);
    return result;
}
