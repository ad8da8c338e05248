#include "model/timeline.h"

#include "model/fields.h"
#include "model/transform.h"

const char *const TIMELINE_PART_NAMES[TIMELINE_PART_COUNT] = {"tracks", "slices", "instants", "counters", "flows"};

#define NEEDS(type_, name_) \
    { .name = (name_), .type = TYPE_##type_ }
#define EVENT_FIELDS NEEDS(INTEGER, "track"), NEEDS(INTEGER, "group"), NEEDS(TEXT, "name")

static const Field TRACK_FIELDS[] = {EVENT_FIELDS, NEEDS(TEXT, "group_name")};
static const Field SLICE_FIELDS[] = {EVENT_FIELDS, NEEDS(TEXT, "category"), NEEDS(INTEGER, "start"),
                                     NEEDS(INTEGER, "duration"), NEEDS(INTEGER, "depth")};
static const Field INSTANT_FIELDS[] = {EVENT_FIELDS, NEEDS(TEXT, "category"), NEEDS(INTEGER, "time")};
static const Field COUNTER_FIELDS[] = {EVENT_FIELDS, NEEDS(INTEGER, "time"), NEEDS(REAL, "value")};
static const Field FLOW_FIELDS[] = {EVENT_FIELDS,
                                    NEEDS(INTEGER, "time"),
                                    NEEDS(INTEGER, "to_track"),
                                    NEEDS(INTEGER, "to_group"),
                                    NEEDS(INTEGER, "to_time"),
                                    NEEDS(INTEGER, "id")};

static const Layout LAYOUTS[TIMELINE_PART_COUNT] = {LAYOUT(char, TRACK_FIELDS), LAYOUT(char, SLICE_FIELDS),
                                                    LAYOUT(char, INSTANT_FIELDS), LAYOUT(char, COUNTER_FIELDS),
                                                    LAYOUT(char, FLOW_FIELDS)};

void timeline_clear(Timeline *timeline) {
    for (int part = 0; part < TIMELINE_PART_COUNT; part++)
        table_release(timeline->parts[part]);
    *timeline = (Timeline){0};
}

static int column_named(const Table *table, const char *name) {
    return table_find_column(table, intern_string(table->context, name));
}

bool timeline_complete(Timeline *timeline, Context *context, sqtt_error *err) {
    for (int part = 0; part < TIMELINE_PART_COUNT; part++) {
        Table **table = &timeline->parts[part];
        if (!*table && !(*table = table_from_structs(context, &LAYOUTS[part], NULL, 0, err)))
            return false;
        for (const Field *field = LAYOUTS[part].fields; field < LAYOUTS[part].fields + LAYOUTS[part].count; field++) {
            int column = column_named(*table, field->name);
            ColumnType type = column == NO_COLUMN ? TYPE_COUNT : (*table)->columns[column].type;
            if (type != field->type && !(field->type == TYPE_REAL && is_numeric(type)) &&
                (column == NO_COLUMN || !(*table)->columns[column].is_untyped))
                return fail(err, SQTT_ERROR_ARGUMENT, "the %s of a Timeline need a column '%s' of type %s",
                            TIMELINE_PART_NAMES[part], field->name, TYPE_NAMES[field->type]);
        }
    }
    return true;
}

typedef struct {
    int64_t start, stop;
    int start_column, duration_column;
} Window;

static bool open_cut(Scan *scan, sqtt_error *err) {
    const Window *window = scan->table->state;
    scan->wanted |= column_bit(window->start_column) | column_bit(window->duration_column);
    return scan_allocate_batch(scan, err) && (scan->input = scan_open(scan->table->inputs[0], scan->wanted, NULL, err));
}

static Step next_cut(Scan *scan, sqtt_error *err) {
    const Window *window = scan->table->state;
    Step step = scan_next(scan->input, err);
    const Batch *from = &scan->input->batch;
    Batch *to = &scan->batch;
    for (size_t row = 0; row < from->count; row++) {
        int64_t start = from->columns[window->start_column][row].integer;
        int64_t duration = from->columns[window->duration_column][row].integer;
        int64_t first = max_i64(start, window->start), last;
        last = __builtin_add_overflow(start, duration, &last) ? window->stop : min_i64(last, window->stop);
        if (last < first || (last == first && duration))
            continue;
        for (int column = 0; column < scan->table->column_count; column++)
            if (scan_wants(scan, column))
                to->columns[column][to->count] = from->columns[column][row];
        to->columns[window->start_column][to->count].integer = first;
        to->columns[window->duration_column][to->count++].integer = last - first;
    }
    return step;
}

static Table *cut_slices(Table *slices, int64_t start, int64_t stop, sqtt_error *err) {
    static const Source source = {sizeof(Scan), open_cut, next_cut, NULL, free};
    Window *window = malloc(sizeof *window);
    if (window)
        *window = (Window){start, stop, column_named(slices, "start"), column_named(slices, "duration")};
    return table_make_lazy(table_like(slices, err), &source, window, slices, NULL, err);
}

static bool keep_within(Conditions *conditions, const Text *column, int64_t start, int64_t stop) {
    Condition *within = column ? conditions_add(conditions, column, TYPE_INTEGER) : NULL;
    if (within) {
        within->least = integer_cell(start);
        within->most = integer_cell(stop);
    }
    return within;
}

/* A flow stays only with both of its ends. */
static Table *cut_moments(Table *moments, bool are_flows, int64_t start, int64_t stop, sqtt_error *err) {
    Conditions conditions = {0};
    bool ok = (keep_within(&conditions, intern_string(moments->context, "time"), start, stop) &&
               (!are_flows || keep_within(&conditions, intern_string(moments->context, "to_time"), start, stop))) ||
              fail_memory(err);
    Table *table = ok ? table_filter(moments, &conditions, err) : NULL;
    conditions_free(&conditions);
    return table;
}

bool timeline_window(const Timeline *timeline, int64_t start, int64_t stop, Timeline *window, sqtt_error *err) {
    *window = (Timeline){
        .name = timeline->name, .unit = timeline->unit, .clock = timeline->clock, .origin = timeline->origin};
    window->parts[TIMELINE_TRACKS] = table_retain(timeline->parts[TIMELINE_TRACKS]);
    for (int part = TIMELINE_SLICES; part < TIMELINE_PART_COUNT; part++) {
        window->parts[part] = part == TIMELINE_SLICES
                                  ? cut_slices(timeline->parts[part], start, stop, err)
                                  : cut_moments(timeline->parts[part], part == TIMELINE_FLOWS, start, stop, err);
        if (!window->parts[part])
            return false;
    }
    return true;
}
