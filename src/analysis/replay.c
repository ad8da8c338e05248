#include "analysis/replay.h"

#include "analysis/replay_recording.h"
#include "analysis/replay_sample.h"

enum {
    MOST_OF_SAMPLE = 4 << 20,
    MOST_OF_CU = 1 << 28,
    /* In runs of the schedule: to fit it and find its noise, to try a change, and to settle that one's crowding. */
    COST_OF_FITTING = 7,
    COST_OF_CHANGE = 3,
    COST_OF_CROWDING = 6
};

static const char TOO_LONG[] = "the traced waves are too long, or their times make no sense";

typedef struct {
    Trace *trace;
    RowService *by_row;
    Trial trial; /* with the compute unit in hand, as recorded */
    int64_t recorded_demands[STEP_SCALAR_MEMORY];
} Replayer;

static bool prepare_cu(Replayer *replayer, const WaveList *waves, const char **fault, sqtt_error *err) {
    bool is_usable = count_instructions(replayer->trace, waves) < MOST_OF_CU;
    if (!replayer->by_row && !(replayer->by_row = list_row_services(replayer->trace)))
        return fail_memory(err);
    replayer->trial.cu.by_row = replayer->by_row;
    replayer->trial.trace = replayer->trace;
    replayer->trial.recorded_demands = replayer->recorded_demands;
    if (is_usable && !record_cu(&replayer->trial.cu, replayer->trace, waves, &is_usable, err))
        return false;
    if (!is_usable) {
        *fault = TOO_LONG;
        return true;
    }
    find_demands(&replayer->trial.cu, &replayer->trial.cu.recorded, replayer->recorded_demands);
    return fit_recording(&replayer->trial.cu) || fail_memory(err);
}

static void replayer_free(Replayer *replayer) {
    free(replayer->by_row);
    replayed_cu_free(&replayer->trial.cu);
    schedule_free(&replayer->trial.edited);
}

/* A launch that comes a little late should change next to nothing. */
static bool replay_cus(Replayer *replayer, const WaveList *waves, Replay *replay, sqtt_error *err) {
    int64_t nudged[NUDGE_COUNT] = {0};
    for (size_t first = 0; first < waves->count;) {
        WaveList own = waves_of_cu(waves, first);
        first += own.count;
        if (!prepare_cu(replayer, &own, &replay->fault, err))
            return false;
        if (replay->fault)
            return true;
        if (!try_changes(&replayer->trial, replay, nudged, err))
            return false;
        replay->recorded += replayer->trial.cu.span;
    }
    for (size_t i = 0; i < NUDGE_COUNT; i++)
        replay->noise = max_i64(replay->noise, llabs(nudged[i] - replay->recorded));
    return true;
}

static int64_t cost_of(const Code *code, Change change) {
    for (const LineEdit *edit = change.first; edit < change.end; edit++) {
        int32_t row =
            edit->kind == EDIT_REMOVE && edit->line > 0 ? code_row_of_line(code, (uint64_t)edit->line) : NO_ROW;
        if (row >= 0 && code->rows.items[row].facts.unit <= UNIT_MEMORY)
            return COST_OF_CHANGE;
    }
    return COST_OF_CHANGE + COST_OF_CROWDING;
}

/* The changes are taken in their order while the budget lasts. Gives whether any is. */
static bool share_budget(const Code *code, Replay *replay) {
    int64_t spent = COST_OF_FITTING * replay->instructions;
    for (size_t i = 0; i < replay->change_count; i++) {
        int64_t cost = cost_of(code, replay->changes[i]) * replay->instructions;
        replay->outcomes[i].is_left_out = spent + cost > replay->budget;
        if (!replay->outcomes[i].is_left_out)
            replay->spent = spent += cost;
    }
    return replay->spent || !replay->instructions;
}

bool replay_dispatch(Trace *trace, WaveList *waves, Replay *replay, sqtt_error *err) {
    if (!check_replayable(trace, waves, &replay->fault, err))
        return false;
    if (replay->fault)
        return true;
    int64_t cost = COST_OF_FITTING;
    for (size_t i = 0; i < replay->change_count; i++)
        cost += cost_of(&trace->code, replay->changes[i]);
    size_t all = waves->count;
    if (!keep_sample(trace, waves, min_i64(replay->budget / cost, MOST_OF_SAMPLE), err))
        return false;
    replay->is_sample = waves->count < all;
    replay->instructions = count_instructions(trace, waves);
    Replayer replayer = {.trace = trace};
    bool ok = !share_budget(&trace->code, replay) || replay_cus(&replayer, waves, replay, err);
    replayer_free(&replayer);
    return ok;
}

static bool predict_cu(Replayer *replayer, Change change, ReplayReading reading, PredictionTaker *take, void *data,
                       sqtt_error *err) {
    TrialOutcome outcome;
    if (!fit_reading(&replayer->trial.cu, reading))
        return fail_memory(err);
    if (!try_change(&replayer->trial, change, reading, &outcome, err))
        return false;
    const Schedule *edited = &replayer->trial.edited;
    RunSettings settings = {outcome.crowding, 0, new_array(StepTimes, edited->steps.count),
                            new_array(int64_t, edited->waves.count)};
    bool ok = settings.times && settings.launches ? run_schedule(&replayer->trial.cu, edited, settings,
                                                                 trace_context(replayer->trace), &(int64_t){0}, err)
                                                  : fail_memory(err);
    ok = ok && take(data, &(Prediction){&replayer->trial.cu, edited, settings.times, settings.launches}, err);
    free(settings.times);
    free(settings.launches);
    return ok;
}

bool predict_dispatch(Trace *trace, WaveList *waves, Change change, ReplayReading reading, PredictionTaker *take,
                      void *data, const char **fault, sqtt_error *err) {
    Replayer replayer = {.trace = trace};
    bool ok = check_replayable(trace, waves, fault, err) && (*fault || keep_sample(trace, waves, INT64_MAX, err));
    for (size_t first = 0; ok && !*fault && first < waves->count;) {
        WaveList own = waves_of_cu(waves, first);
        first += own.count;
        ok = prepare_cu(&replayer, &own, fault, err) &&
             (*fault || predict_cu(&replayer, change, reading, take, data, err));
    }
    replayer_free(&replayer);
    return ok;
}
