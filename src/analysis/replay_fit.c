#include "analysis/replay_fit.h"

#include <math.h>

#include "analysis/compute_units.h"

/* A sort by time keeps this order for ties: by the wave's id, and then as the wave ran them. */
typedef struct {
    ReplayedCu *cu;
    Keyed *waves, *order;
} Fitting;

static bool is_newer(const ReplayAccess *a, const ReplayAccess *b) {
    int own = a->kind == STEP_MEMORY ? STEP_PLAIN : a->kind, other = b->kind == STEP_MEMORY ? STEP_PLAIN : b->kind;
    return own != other ? own > other : a > b;
}

/* A wait bounds when all that it retires was done. If it blocked, it times the one that it blocked on. */
static void observe_wait(ReplayedCu *cu, ReplayStep *wait) {
    ReplayAccess *newest = &cu->accesses.items[cu->needs.items[wait->needs]];
    for (const uint32_t *need = &cu->needs.items[wait->needs]; *need != NO_ACCESS_INDEX; need++) {
        ReplayAccess *access = &cu->accesses.items[*need];
        access->latest = wait->issue + wait->busy;
        newest = is_newer(access, newest) ? access : newest;
    }
    newest->is_timed = wait->busy > ISSUE_SLOT;
    wait->busy = (int32_t)min_i64(wait->busy, ISSUE_SLOT);
}

/* A unit without a queue. */
typedef struct {
    ReplayStep *last; /* whose service the next issue may cut short; NULL if it was only passing through */
    int32_t free, busy_since;
} Port;

static void close_port(Port *port, int32_t next_issue) {
    if (!port->last)
        return;
    port->last->service = (int32_t)min_i64(port->last->service, (int64_t)next_issue - port->last->issue);
    port->free = port->last->issue + port->last->service;
}

static void enter_port(Port *port, const ReplayStep *step) {
    close_port(port, step->issue);
    port->busy_since = step->issue > port->free ? step->issue : port->busy_since;
}

/* A stall is contention for as long as the unit was busy, without a break, up to the issue. */
static void use_port(Port *ports, ReplayStep *step, int32_t nominal) {
    Port *port = &ports[step->kind];
    enter_port(port, step);
    int32_t ready = step->issue - step->own;
    step->own = (int32_t)max_i64(ready + step->gap, port->busy_since) - ready;
    step->service = (int32_t)max_i64(nominal, step->kind == STEP_VECTOR ? step->busy : 0);
    port->last = step;
    if (step->kind != STEP_MATRIX)
        return;
    enter_port(&ports[STEP_VECTOR], step);
    ports[STEP_VECTOR].last = NULL;
    ports[STEP_VECTOR].free = step->issue + ISSUE_SLOT;
}

static bool fit_ports(const Fitting *fitting, int simd) {
    const Schedule *recorded = &fitting->cu->recorded;
    size_t count = 0;
    for (size_t i = 0; i < recorded->waves.count; i++) {
        const ReplayWave *wave = &recorded->waves.items[fitting->waves[i].index];
        for (uint32_t at = wave->first; wave->wave->simd % UNITS_OF_KIND == simd && at < wave->stop; at++)
            if (recorded->steps.items[at].kind <= STEP_MATRIX)
                fitting->order[count++] = (Keyed){(uint64_t)recorded->steps.items[at].issue, at};
    }
    if (!sort_keyed(fitting->order, count))
        return false;
    Port ports[STEP_MATRIX + 1] = {{0}};
    for (size_t i = 0; i < count; i++) {
        ReplayStep *step = &recorded->steps.items[fitting->order[i].index];
        use_port(ports, step, fitting->cu->by_row[step->row].nominal);
    }
    return true;
}

/* The stays that one barrier released are order[first] to order[end - 1]. */
static void fit_meeting(const Fitting *fitting, size_t first, size_t end) {
    ReplayStep *steps = fitting->cu->recorded.steps.items;
    int32_t last_arrival = 0;
    for (size_t i = first; i < end; i++)
        last_arrival = (int32_t)max_i64(last_arrival, steps[fitting->order[i].index].issue);
    for (size_t i = first; i < end; i++) {
        ReplayStep *stay = &steps[fitting->order[i].index];
        stay->busy = stay->issue + stay->busy - last_arrival;
        stay->meeting = fitting->cu->meeting_count;
    }
    fitting->cu->meeting_count++;
}

/* Stricter than the meetings of ComputeUnits, since a replay must be able to run them: no wave is in one twice, and
 * none arrives after another has left. Until it is fitted, a stay's `meeting` is its wave's position. */
static bool fit_barriers(const Fitting *fitting) {
    const Schedule *recorded = &fitting->cu->recorded;
    size_t count = 0, first = 0;
    for (uint32_t n = 0; n < recorded->waves.count; n++) {
        for (uint32_t at = recorded->waves.items[n].first; at < recorded->waves.items[n].stop; at++) {
            ReplayStep *stay = &recorded->steps.items[at];
            if (stay->kind != STEP_BARRIER)
                continue;
            stay->meeting = n;
            fitting->order[count++] = (Keyed){(uint64_t)stay->issue + (uint64_t)stay->busy, at};
        }
    }
    uint32_t *last_meetings = new_array(uint32_t, recorded->waves.count);
    bool ok = last_meetings && sort_keyed(fitting->order, count);
    fitting->cu->meeting_count = 0;
    for (size_t i = 0; ok && i < count; i++) {
        const ReplayStep *stay = &recorded->steps.items[fitting->order[i].index];
        uint64_t released = fitting->order[first].key;
        if (fitting->order[i].key - released > RELEASE_SLACK || (uint64_t)stay->issue > released ||
            last_meetings[stay->meeting] == fitting->cu->meeting_count + 1) {
            fit_meeting(fitting, first, i);
            first = i;
        }
        last_meetings[stay->meeting] = fitting->cu->meeting_count + 1;
    }
    if (ok)
        fit_meeting(fitting, first, count);
    free(last_meetings);
    return ok;
}

/* A launch follows the one before it, and as many retirements as it did in the recording. */
static bool fit_launches(const Fitting *fitting) {
    ReplayWave *waves = fitting->cu->recorded.waves.items;
    size_t count = fitting->cu->recorded.waves.count, retired = 0;
    Keyed *ends = fitting->order;
    for (size_t i = 0; i < count; i++)
        ends[i] = (Keyed){(uint64_t)waves[i].end, i};
    if (!sort_keyed(ends, count))
        return false;
    for (size_t i = 0; i < count; i++) {
        while (retired < i && (int64_t)ends[retired].key <= waves[i].begin)
            retired++;
        waves[i].after = (int64_t)retired;
        waves[i].delay =
            waves[i].begin - (int32_t)max_i64(i ? waves[i - 1].begin : 0, retired ? (int64_t)ends[retired - 1].key : 0);
    }
    return true;
}

/* `most` bounds what is sorted at once. */
static bool start_fitting(Fitting *fitting, ReplayedCu *cu, size_t most) {
    size_t count = cu->recorded.waves.count;
    *fitting = (Fitting){cu, new_array(Keyed, count), new_array(Keyed, most)};
    for (size_t i = 0; fitting->waves && i < count; i++)
        fitting->waves[i] = (Keyed){cu->recorded.waves.items[i].wave->id, i};
    return fitting->waves && fitting->order && sort_keyed(fitting->waves, count);
}

static void end_fitting(Fitting *fitting) {
    free(fitting->waves);
    free(fitting->order);
}

bool fit_recording(ReplayedCu *cu) {
    for (size_t i = 0; i < cu->recorded.steps.count; i++)
        if (has_needs(&cu->recorded.steps.items[i]))
            observe_wait(cu, &cu->recorded.steps.items[i]);
    Fitting fitting;
    bool ok = start_fitting(&fitting, cu, cu->recorded.steps.count) && fit_barriers(&fitting) && fit_launches(&fitting);
    for (int simd = 0; ok && simd < UNITS_OF_KIND; simd++)
        ok = fit_ports(&fitting, simd);
    end_fitting(&fitting);
    return ok;
}

/* An access on a path that serves in order. */
typedef struct {
    int32_t issue, nominal;
    int32_t bound;  /* it was done by then, since a later one was */
    int32_t booked; /* how far the path was, when it came */
    uint32_t index;
    bool is_exact; /* its service ends at the bound */
} Queued;

typedef struct {
    ReplayedCu *cu;
    StepKind kind;
    Queued *items;
    size_t count;
    int32_t lead;
} Queue;

typedef struct {
    int64_t start, done;
} Served;

static inline Served serve(const Queue *path, const Queued *own, int64_t free, double slowdown) {
    int64_t start = max_i64(own->issue + path->lead, free);
    int64_t done = own->is_exact ? own->bound : min_i64(own->bound, start + llrint(own->nominal * slowdown));
    return (Served){min_i64(start, max_i64(done - own->nominal, max_i64(free, own->issue))), done};
}

/* The slowdown at which accesses that were not timed are served like the average one. */
static double find_slowdown(const Queue *path) {
    int64_t nominal = 0;
    for (size_t i = 0; i < path->count; i++)
        nominal += path->items[i].nominal;
    double low = 1, high = 256;
    while (high > low * 1.02) {
        double middle = sqrt(low * high);
        int64_t served = 0, free = 0;
        for (size_t i = 0; i < path->count; i++) {
            Served own = serve(path, &path->items[i], free, middle);
            served += own.done - own.start;
            free = own.done;
        }
        if ((double)served > middle * (double)nominal)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* The latency of an idle path: the 5th percentile of the timed accesses, within what such a path can have. */
static int32_t find_lead(const Queue *path) {
    enum { LONGEST_OF_MEMORY = 800, LONGEST_OF_LDS = 128 };
    int32_t longest = path->kind == STEP_MEMORY ? LONGEST_OF_MEMORY : LONGEST_OF_LDS, lead = 0;
    size_t counts[LONGEST_OF_MEMORY + 1] = {0}, timed = 0;
    for (const Queued *own = path->items; own < path->items + path->count; own++) {
        const ReplayAccess *access = &path->cu->accesses.items[own->index];
        if (!access->is_timed)
            continue;
        counts[min_i64(longest, max_i64(0, (int64_t)access->latest - own->issue - own->nominal))]++;
        timed++;
    }
    for (size_t seen = counts[0]; lead < longest && seen <= timed / 20;)
        seen += counts[++lead];
    return lead;
}

/* The stall of an access that met a full queue is the queue's, from when that last had room. */
static int32_t delay_before_full_queue(const Queue *path, size_t at, const ReplayAccess *access, int32_t window) {
    const Queued *ahead = &path->items[at - 1];
    while (ahead > path->items && access->time < ahead->issue && ahead->issue <= ahead->booked - window)
        ahead--;
    return (int32_t)max_i64(access->time, ahead->issue) - access->ready;
}

static void set_services(const Queue *path, double slowdown) {
    enum { FULL_STALL_OF_MEMORY = 48, FULL_STALL_OF_LDS = 4 };
    ReplayedCu *cu = path->cu;
    int64_t depth = path->lead + llrint(queue_depth_of(path->kind) * slowdown), free = 0;
    for (size_t i = 0; i < path->count; i++) {
        Queued *own = &path->items[i];
        const ReplayAccess *access = &cu->accesses.items[own->index];
        Served served = serve(path, own, free, slowdown);
        int32_t backlog = (int32_t)(free - own->issue);
        bool was_full =
            backlog > path->lead &&
            own->issue - access->time > (path->kind == STEP_MEMORY ? FULL_STALL_OF_MEMORY : FULL_STALL_OF_LDS);
        cu->recorded.services.items[own->index] =
            (Service){(int32_t)min_i64(path->lead, served.start - own->issue), (int32_t)(served.done - served.start),
                      access->is_timed ? (int32_t)(access->latest - served.done) : 0,
                      was_full ? backlog : (int32_t)max_i64(depth, backlog)};
        cu->recorded.steps.items[access->step].own =
            was_full ? delay_before_full_queue(path, i, access, backlog) : own->issue - access->ready;
        own->booked = (int32_t)free;
        free = served.done;
    }
}

static bool list_path(const Fitting *fitting, Queue *path, ReplayReading reading) {
    const ReplayedCu *cu = fitting->cu;
    for (size_t i = 0; i < cu->recorded.waves.count; i++) {
        const ReplayWave *wave = &cu->recorded.waves.items[fitting->waves[i].index];
        for (const ReplayStep *step = cu->recorded.steps.items + wave->first;
             step < cu->recorded.steps.items + wave->stop; step++)
            if (step->kind == path->kind)
                fitting->order[path->count++] = (Keyed){(uint64_t)step->issue, step->access};
    }
    if (!sort_keyed(fitting->order, path->count))
        return false;
    int32_t bound = INT32_MAX;
    for (size_t i = path->count; i--;) {
        const ReplayAccess *access = &cu->accesses.items[fitting->order[i].index];
        bound = (int32_t)min_i64(bound, access->latest);
        path->items[i] = (Queued){access->issue,
                                  cu->by_row[access->row].nominal,
                                  bound,
                                  0,
                                  (uint32_t)fitting->order[i].index,
                                  access->is_timed && reading == READING_CAUTIOUS};
    }
    return true;
}

bool fit_reading(ReplayedCu *cu, ReplayReading reading) {
    size_t count = cu->accesses.count;
    Fitting fitting;
    Queued *items = new_array(Queued, count);
    bool ok = start_fitting(&fitting, cu, count) && items && vec_reserve(&cu->recorded.services, count + 1);
    cu->recorded.services.count = ok ? count : 0;
    for (size_t i = 0; ok && i < count; i++) {
        const ReplayAccess *access = &cu->accesses.items[i];
        cu->recorded.services.items[i] = (Service){.extra = access->is_timed ? access->latest - access->issue : 0};
    }
    for (StepKind kind = STEP_LDS; ok && kind <= STEP_MEMORY; kind++) {
        Queue path = {cu, kind, items, 0, 0};
        if (!(ok = list_path(&fitting, &path, reading)))
            break;
        path.lead = find_lead(&path);
        cu->memory_slowdown = reading == READING_CAUTIOUS ? find_slowdown(&path) : 1;
        set_services(&path, cu->memory_slowdown);
    }
    end_fitting(&fitting);
    free(items);
    return ok;
}
