#include "analysis/replay_run.h"

#include <math.h>

/* At one time, waves retire, then resume, and then issue in the order of the recording. */
enum { ORDER_RETIRE, ORDER_RESUME, ORDER_ISSUE };
enum { NO_WAVE = -1, EVENTS_BETWEEN_CHECKS = 1 << 16 };

/* From the highest bits down: its time; its order, plus the recorded issue; and the wave's rank. */
__extension__ typedef unsigned __int128 Event;

typedef struct {
    const ReplayStep *next, *end;
    int64_t ready;   /* the end of its last step, while it waits for a unit or a barrier */
    int32_t waiting; /* the next wave at the same barrier */
    uint32_t rank;   /* by its id, which settles the last ties */
    int simd;
} Runner;

typedef struct {
    int32_t missing, first_waiting;
    int64_t last_arrival;
} Meeting;

typedef struct {
    const Schedule *schedule;
    const uint32_t *needs;
    RunSettings settings;
    Runner *runners; /* by rank */
    uint32_t *ranks; /* by launch */
    Meeting *meetings;
    int64_t *done, *retired;
    Event *heap;
    size_t heap_count, retired_count, launched;
    int64_t last_launch, free[REPLAY_UNITS];
} Run;

static inline Event event_at(int64_t time, uint32_t order, uint32_t rank) {
    return (Event)(uint64_t)max_i64(time, 0) << 64 | (uint64_t)order << 32 | rank;
}

static inline void push_event(Run *run, Event event) {
    size_t at = run->heap_count++;
    for (; at && run->heap[(at - 1) / 2] > event; at = (at - 1) / 2)
        run->heap[at] = run->heap[(at - 1) / 2];
    run->heap[at] = event;
}

/* Puts an event in place of the first. The place after the last holds the latest of all. */
static inline void replace_first(Run *run, Event event) {
    Event *heap = run->heap;
    size_t at = 0, count = run->heap_count;
    heap[count] = ~(Event)0;
    for (size_t child = 1; child < count; child = 2 * at + 1) {
        child += heap[child + 1] < heap[child];
        if (heap[child] >= event)
            break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = event;
}

static inline void drop_first(Run *run) {
    replace_first(run, run->heap[--run->heap_count]);
}

static inline void note_times(const Run *run, const ReplayStep *step, StepTimes times) {
    if (UNLIKELY(run->settings.times))
        run->settings.times[step - run->schedule->steps.items] = times;
}

static void arrive(Run *run, Runner *runner, const ReplayStep *stay, int64_t now) {
    Meeting *meeting = &run->meetings[stay->meeting];
    runner->ready = now;
    runner->waiting = meeting->first_waiting;
    meeting->first_waiting = (int32_t)runner->rank;
    meeting->last_arrival = max_i64(meeting->last_arrival, now);
    for (int32_t rank = --meeting->missing ? NO_WAVE : meeting->first_waiting; rank != NO_WAVE;
         rank = run->runners[rank].waiting) {
        const Runner *member = &run->runners[rank];
        int64_t released = meeting->last_arrival + member->next[-1].busy;
        note_times(run, member->next - 1, (StepTimes){member->ready, member->ready, released});
        push_event(run, event_at(released, ORDER_RESUME, member->rank));
    }
}

/* Takes the wave of the first event as far as its next use of a unit, a barrier, or its end. */
static inline void resume(Run *run, Runner *runner, int64_t now) {
    for (const ReplayStep *step = runner->next; step < runner->end; step++) {
        int64_t issue = now + step->own;
        if (LIKELY(step->kind < STEP_SCALAR_MEMORY)) {
            runner->next = step;
            runner->ready = now;
            replace_first(run, event_at(issue, ORDER_ISSUE + (uint32_t)step->issue, runner->rank));
            return;
        }
        if (step->kind == STEP_BARRIER) {
            runner->next = step + 1;
            drop_first(run);
            arrive(run, runner, step, issue);
            return;
        }
        int64_t end = issue + step->busy;
        if (step->kind == STEP_SCALAR_MEMORY)
            run->done[step->access] = issue + run->schedule->services.items[step->access].extra;
        else if (step->kind != STEP_PLAIN)
            for (const uint32_t *need = run->needs + step->needs; *need != NO_ACCESS_INDEX; need++)
                end = max_i64(end, run->done[*need]);
        note_times(run, step, (StepTimes){min_i64(issue, now + step->gap), issue, end});
        now = end;
    }
    replace_first(run, event_at(now, ORDER_RETIRE, runner->rank));
}

static inline int64_t stretched(const Run *run, const ReplayStep *step, int64_t cycles) {
    bool is_crowded = step->kind == STEP_MEMORY && run->settings.crowding != 1;
    return is_crowded ? llrint((double)cycles * run->settings.crowding) : cycles;
}

/* Books the unit, and gives `now`; or gives the later time at which it will have room. */
static inline int64_t try_issue(Run *run, const ReplayStep *step, int simd, int64_t now) {
    int64_t *free = &run->free[unit_of_step(step->kind, simd)];
    if (step->kind <= STEP_MATRIX) {
        if (*free > now)
            return *free;
        *free = now + step->service;
        if (step->kind == STEP_MATRIX)
            free[-UNITS_OF_KIND] = max_i64(free[-UNITS_OF_KIND], now + ISSUE_SLOT);
        return now;
    }
    const Service *service = &run->schedule->services.items[step->access];
    int64_t opens = *free - service->lead - stretched(run, step, service->window - service->lead);
    if (opens > now)
        return opens;
    *free = max_i64(now + service->lead, *free) + stretched(run, step, service->service);
    run->done[step->access] = *free + service->extra;
    return now;
}

static void launch_waves(Run *run) {
    const ReplayWave *waves = run->schedule->waves.items;
    for (; run->launched < run->schedule->waves.count && waves[run->launched].after <= (int64_t)run->retired_count;
         run->launched++) {
        const ReplayWave *wave = &waves[run->launched];
        run->last_launch = max_i64(run->last_launch, wave->after > 0 ? run->retired[wave->after - 1] : 0) +
                           wave->delay + (run->launched == 1 ? run->settings.nudge : 0);
        if (run->settings.launches)
            run->settings.launches[run->launched] = run->last_launch;
        push_event(run, event_at(run->last_launch, ORDER_RESUME, run->ranks[run->launched]));
    }
}

static inline void take_first_event(Run *run) {
    Event event = run->heap[0];
    int64_t now = (int64_t)(event >> 64);
    uint32_t order = (uint32_t)(event >> 32);
    Runner *runner = &run->runners[(uint32_t)event];
    if (LIKELY(order >= ORDER_ISSUE)) {
        const ReplayStep *step = runner->next;
        int64_t opens = try_issue(run, step, runner->simd, now);
        if (opens > now) {
            replace_first(run, event_at(opens, order, runner->rank));
            return;
        }
        note_times(run, step, (StepTimes){min_i64(now, runner->ready + step->gap), now, now + step->busy});
        runner->next++;
        now += step->busy;
    } else if (order == ORDER_RETIRE) {
        run->retired[run->retired_count++] = now;
        drop_first(run);
        launch_waves(run);
        return;
    }
    resume(run, runner, now);
}

/* False if memory ran out. */
static bool set_up(Run *run, uint32_t meeting_count) {
    const Schedule *schedule = run->schedule;
    size_t count = schedule->waves.count;
    Keyed *order = new_array(Keyed, count);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (Keyed){schedule->waves.items[i].wave->id, i};
    bool ok = order && sort_keyed(order, count);
    for (uint32_t rank = 0; ok && rank < count; rank++) {
        const ReplayWave *wave = &schedule->waves.items[order[rank].index];
        run->ranks[order[rank].index] = rank;
        run->runners[rank] = (Runner){schedule->steps.items + wave->first,
                                      schedule->steps.items + wave->stop,
                                      0,
                                      NO_WAVE,
                                      rank,
                                      wave->wave->simd};
    }
    free(order);
    for (uint32_t i = 0; i < meeting_count; i++)
        run->meetings[i].first_waiting = NO_WAVE;
    for (const ReplayStep *step = schedule->steps.items; step < schedule->steps.items + schedule->steps.count; step++)
        if (step->kind == STEP_BARRIER)
            run->meetings[step->meeting].missing++;
    return ok;
}

static bool run_to_end(Run *run, Context *context, sqtt_error *err) {
    launch_waves(run);
    while (run->heap_count) {
        for (int left = EVENTS_BETWEEN_CHECKS; left && run->heap_count; left--)
            take_first_event(run);
        if (!context_proceed(context, err))
            return false;
    }
    return run->retired_count == run->schedule->waves.count ||
           fail(err, SQTT_ERROR_ARGUMENT,
                "the edit leaves waves waiting for each other, at a barrier or for their launch");
}

bool run_schedule(const ReplayedCu *cu, const Schedule *schedule, RunSettings settings, Context *context, int64_t *span,
                  sqtt_error *err) {
    size_t waves = schedule->waves.count;
    Run run = {schedule,
               cu->needs.items,
               settings,
               new_array(Runner, waves),
               new_array(uint32_t, waves),
               new_array(Meeting, cu->meeting_count),
               new_array(int64_t, cu->accesses.count),
               new_array(int64_t, waves),
               .heap = new_array(Event, waves + 1)};
    bool is_ready = run.runners && run.ranks && run.meetings && run.done && run.retired && run.heap &&
                    set_up(&run, cu->meeting_count);
    bool ok = is_ready ? run_to_end(&run, context, err) : fail_memory(err);
    *span = ok && waves ? run.retired[waves - 1] : 0;
    free(run.runners);
    free(run.ranks);
    free(run.meetings);
    free(run.done);
    free(run.retired);
    free(run.heap);
    return ok;
}

void find_demands(const ReplayedCu *cu, const Schedule *schedule, int64_t demands[STEP_SCALAR_MEMORY]) {
    int64_t loads[REPLAY_UNITS] = {0};
    for (const ReplayWave *wave = schedule->waves.items; wave < schedule->waves.items + schedule->waves.count; wave++) {
        for (const ReplayStep *step = schedule->steps.items + wave->first; step < schedule->steps.items + wave->stop;
             step++) {
            if (step->kind >= STEP_SCALAR_MEMORY)
                continue;
            int unit = unit_of_step(step->kind, wave->wave->simd);
            loads[unit] += cu->by_row[step->row].nominal;
            if (step->kind == STEP_MATRIX)
                loads[unit - UNITS_OF_KIND] += ISSUE_SLOT;
        }
    }
    for (int unit = 0; unit < REPLAY_UNITS; unit++)
        demands[unit / UNITS_OF_KIND] = max_i64(unit % UNITS_OF_KIND ? demands[unit / UNITS_OF_KIND] : 0, loads[unit]);
}
