#include "analysis/replay_trials.h"

#include <math.h>

#include "base/prefetch.h"

enum {
    STREAMING_BYTES = 15, /* what one compute unit gets in a cycle, while all of them stream from device memory */
    MOST_STEPS_AT_ONCE = 4 << 20 /* each thread holds a whole schedule, so a long one gets fewer threads */
};

static const int64_t NUDGES[NUDGE_COUNT] = {8, 100};

static bool run(const Trial *trial, const Schedule *schedule, RunSettings settings, int64_t *span, sqtt_error *err) {
    return run_schedule(&trial->cu, schedule, settings, trace_context(trial->trace), span, err);
}

/* Every compute unit gets the change, so the memory that they share gets busier, and its service slows as
 * 1 / (1 - load). This finds the span that agrees with its own replay. */
static bool settle_crowding(const Trial *trial, TrialOutcome *outcome, sqtt_error *err) {
    double before = trial->cu.span, traffic = (double)trial->recorded_demands[STEP_MEMORY];
    double load = fmin(1 - 1 / trial->cu.memory_slowdown, traffic / before * MEMORY_PATH_BYTES / STREAMING_BYTES);
    double low = fmax(outcome->span, load * before), high = before;
    while (high - low > before / 200) {
        double middle = (low + high) / 2, crowding = (1 - load) / (1 - load * before / middle);
        int64_t span;
        if (!run(trial, &trial->edited, (RunSettings){.crowding = crowding}, &span, err))
            return false;
        if ((double)span > middle)
            low = middle;
        else
            high = middle;
    }
    outcome->span = (low + high) / 2;
    outcome->crowding = (1 - load) / (1 - load * before / outcome->span);
    return true;
}

bool try_change(Trial *trial, Change change, ReplayReading reading, TrialOutcome *outcome, sqtt_error *err) {
    int64_t span, demands[STEP_SCALAR_MEMORY];
    if (!apply_change(&trial->cu, trial->trace, change, &trial->edited, err) ||
        !run(trial, &trial->edited, (RunSettings){.crowding = 1}, &span, err))
        return false;
    *outcome = (TrialOutcome){(double)span, 1, 0};
    if (reading == READING_HOPEFUL)
        return true;
    find_demands(&trial->cu, &trial->edited, demands);
    for (size_t kind = 0; kind < COUNT_OF(demands); kind++)
        outcome->demand = max_i64(outcome->demand, demands[kind]);
    int64_t traffic = trial->recorded_demands[STEP_MEMORY];
    bool crowds = traffic && span < trial->cu.span && demands[STEP_MEMORY] >= traffic;
    return !crowds || settle_crowding(trial, outcome, err);
}

typedef struct {
    const Trial *recorded;
    const Replay *replay;
    ReplayedCu *readings; /* by ReplayReading. They own their services, and the hopeful one its steps */
} Trials;

typedef struct {
    TrialOutcome outcome;
    bool ok;
    sqtt_error error;
} Job;

static void fit_job(const void *shared, size_t reading, void *result, void *scratch) {
    Job *job = result;
    (void)scratch;
    job->ok =
        fit_reading(&((const Trials *)shared)->readings[reading], (ReplayReading)reading) || fail_memory(&job->error);
}

/* The cautious trials take longest, so they come first. The nudges come last. */
static ReplayReading reading_of_job(const Replay *replay, size_t number) {
    return number >= replay->change_count && number < 2 * replay->change_count ? READING_HOPEFUL : READING_CAUTIOUS;
}

static void trial_job(const void *shared, size_t number, void *result, void *scratch) {
    const Trials *trials = shared;
    const Replay *replay = trials->replay;
    Job *job = result;
    Trial *trial = scratch;
    ReplayReading reading = reading_of_job(replay, number);
    const ReplayedCu *fitted = &trials->readings[reading];
    __typeof__(trial->cu.needs) needs = trial->cu.needs;
    *trial = (Trial){trials->recorded->trace, trials->recorded->recorded_demands, *fitted, trial->edited};
    trial->cu.needs = needs;
    trial->cu.needs.count = 0;
    job->outcome = (TrialOutcome){0};
    if (!vec_append(&trial->cu.needs, fitted->needs.items, fitted->needs.count)) {
        job->ok = fail_memory(&job->error);
    } else if (number >= 2 * replay->change_count) {
        int64_t span = 0;
        RunSettings settings = {.crowding = 1, .nudge = NUDGES[number - 2 * replay->change_count]};
        job->ok = run(trial, &fitted->recorded, settings, &span, &job->error);
        job->outcome.span = (double)span;
    } else {
        size_t change = number % replay->change_count;
        job->ok = replay->outcomes[change].is_left_out ||
                  try_change(trial, replay->changes[change], reading, &job->outcome, &job->error);
    }
}

static void free_trial(void *scratch) {
    vec_free(&((Trial *)scratch)->cu.needs);
    schedule_free(&((Trial *)scratch)->edited);
}

/* Sets `outcomes`, one for each job. */
static bool run_jobs(const Trials *trials, const PrefetchPlan *plan, TrialOutcome *outcomes, sqtt_error *err) {
    const Domain *domain = trials->recorded->trace->domain;
    int64_t room = MOST_STEPS_AT_ONCE / max_i64((int64_t)trials->recorded->cu.recorded.steps.count, 1);
    Prefetch *prefetch = prefetch_start(plan, (int)min_i64(domain->decoding->jobs, max_i64(room, 1)));
    bool ok = prefetch || fail_memory(err);
    for (const Job *job; ok && (job = prefetch_next(prefetch)); domain_progress(domain, 0)) {
        if (!(ok = job->ok))
            *err = job->error;
        *outcomes++ = job->outcome;
    }
    prefetch_stop(prefetch);
    return ok;
}

bool try_changes(const Trial *recorded, Replay *replay, int64_t nudged[NUDGE_COUNT], sqtt_error *err) {
    ReplayedCu readings[] = {recorded->cu, recorded->cu};
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        memset(&readings[i].recorded.services, 0, sizeof readings[i].recorded.services);
    ReplaySteps *own_steps = &readings[READING_HOPEFUL].recorded.steps, steps = *own_steps;
    *own_steps = (ReplaySteps){0};
    Trials trials = {recorded, replay, readings};
    size_t count = replay->change_count;
    PrefetchPlan fitting = {COUNT_OF(readings), sizeof(Job), &trials, .run = fit_job};
    PrefetchPlan trying = {2 * count + NUDGE_COUNT,   sizeof(Job), &trials, trial_job, NULL, sizeof(Trial),
                           .free_scratch = free_trial};
    TrialOutcome *outcomes = new_array(TrialOutcome, trying.job_count);
    bool ok = ((outcomes && vec_append(own_steps, steps.items, steps.count)) || fail_memory(err)) &&
              run_jobs(&trials, &fitting, outcomes, err) && run_jobs(&trials, &trying, outcomes, err);
    for (size_t i = 0; ok && i < 2 * count; i++) {
        replay->outcomes[i % count].spans[reading_of_job(replay, i)] += outcomes[i].span;
        replay->outcomes[i % count].demand += outcomes[i].demand;
    }
    for (size_t i = 0; ok && i < NUDGE_COUNT; i++)
        nudged[i] += (int64_t)outcomes[2 * count + i].span;
    free(outcomes);
    vec_free(own_steps);
    for (size_t i = 0; i < COUNT_OF(readings); i++)
        vec_free(&readings[i].recorded.services);
    return ok;
}
