#include "trace/dispatch_records.h"

#include "base/hash.h"

/* The records of one kernel and queue are a series. The Nth of it on each engine are of one dispatch. */
typedef struct {
    uint64_t series; /* with the engine */
    int64_t time;
    uint32_t dispatch;
} Record;

typedef VEC(Record) Records;

static uint64_t series_of(int se, uint32_t kernel_id, uint32_t queue) {
    return (uint64_t)se << 40 | (uint64_t)kernel_id << 8 | queue;
}

static int by_engine_and_time(const void *left, const void *right) {
    const DispatchEvent *a = *(const DispatchEvent *const *)left, *b = *(const DispatchEvent *const *)right;
    if (a->se != b->se)
        return compare_i64(a->se, b->se);
    return a->time != b->time ? compare_i64(a->time, b->time) : (a > b) - (a < b);
}

static int by_series_and_time(const void *left, const void *right) {
    const Record *a = left, *b = right;
    if (a->series != b->series)
        return a->series < b->series ? -1 : 1;
    return a->time != b->time ? compare_i64(a->time, b->time) : compare_i64(a->dispatch, b->dispatch);
}

typedef struct {
    DispatchRecords *matched;
    Records records;
    IntMap counts;     /* by series */
    IntMap dispatches; /* by the series on any engine, and the place in it */
} Numbering;

static bool number_event(Numbering *numbering, const DispatchEvent *event) {
    uint64_t series = series_of(event->se, event->kernel_id, event->queue);
    uint64_t count = intmap_get(&numbering->counts, series) + 1;
    uint64_t key = hash_pair(series_of(0, event->kernel_id, event->queue), count);
    if (!intmap_get(&numbering->dispatches, key) &&
        !(vec_push(&numbering->matched->kernel_ids, event->kernel_id) &&
          intmap_put(&numbering->dispatches, key, numbering->matched->kernel_ids.count)))
        return false;
    Record record = {series, event->time, (uint32_t)intmap_get(&numbering->dispatches, key)};
    return intmap_put(&numbering->counts, series, count) && vec_push(&numbering->records, record);
}

static bool number_events(Numbering *numbering, const Occupancy *occupancy) {
    VEC(const DispatchEvent *) events = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < occupancy->dispatches.count; i++)
        if (occupancy->dispatches.items[i].time != MISSING)
            ok = vec_push(&events, &occupancy->dispatches.items[i]);
    vec_sort(&events, by_engine_and_time);
    for (size_t i = 0; ok && i < events.count; i++)
        ok = number_event(numbering, events.items[i]);
    vec_free(&events);
    vec_sort(&numbering->records, by_series_and_time);
    return ok;
}

/* The latest on that queue that is not after the launch; or NULL. */
static const Record *record_before(const Records *records, const OccupancyRow *launch, uint32_t queue) {
    Record wanted = {series_of(launch->se, launch->kernel_id, queue), launch->time, UINT32_MAX};
    size_t low = 0, high = records->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (by_series_and_time(&records->items[middle], &wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && records->items[low - 1].series == wanted.series ? &records->items[low - 1] : NULL;
}

/* A queue launches all waves of one dispatch before any of the next. */
static uint32_t dispatch_of_launch(const Records *records, const OccupancyRow *launch) {
    const Record *latest = record_before(records, launch, launch->queue);
    if (latest)
        return latest->dispatch;
    for (uint32_t queue = 0; queue <= NO_QUEUE; queue++) {
        const Record *other = record_before(records, launch, queue);
        if (other && (!latest || other->time > latest->time))
            latest = other;
    }
    return latest ? latest->dispatch : 0;
}

bool dispatch_records_match(DispatchRecords *records, const Occupancy *occupancy) {
    if (!occupancy->dispatches.count)
        return true;
    Numbering numbering = {.matched = records};
    records->dispatch_of_row = new_array(uint32_t, occupancy->rows.count);
    bool ok = records->dispatch_of_row && number_events(&numbering, occupancy);
    for (size_t i = 0; ok && i < occupancy->rows.count; i++)
        if (occupancy->rows.items[i].is_start)
            records->dispatch_of_row[i] = dispatch_of_launch(&numbering.records, &occupancy->rows.items[i]);
    vec_free(&numbering.records);
    intmap_free(&numbering.counts);
    intmap_free(&numbering.dispatches);
    return ok;
}

void dispatch_records_free(DispatchRecords *records) {
    vec_free(&records->kernel_ids);
    free(records->dispatch_of_row);
}
