#include "query/replay.h"

#include <math.h>

#include "isa/categories.h"
#include "query/capture_scan.h"
#include "source/dispatches.h"

typedef struct {
    const Text *fault;
    Cell cautious, hopeful, limit, noise;
    int64_t recorded_cycles, instructions, spent;
    bool is_sample;
} GainRow;

static const Field GAIN_FIELDS[] = {
    FIELD(REAL, GainRow, cautious),
    FIELD(REAL, GainRow, hopeful),
    FIELD(REAL, GainRow, limit),
    FIELD(REAL, GainRow, noise),
    FIELD(INTEGER, GainRow, recorded_cycles),
    FIELD(INTEGER, GainRow, instructions),
    FIELD(INTEGER, GainRow, spent),
    FIELD(BOOLEAN, GainRow, is_sample),
    FIELD(TEXT, GainRow, fault),
};
static const Layout GAIN_LAYOUT = LAYOUT(GainRow, GAIN_FIELDS);

typedef struct {
    const Wave *wave;
    const Text *text; /* of a wait whose counts are no longer those of its line */
    int64_t launch, time, stall, duration, category, line;
} PredictedRow;

static const Field PREDICTED_FIELDS[] = {
    WAVE_ID_FIELD(PredictedRow),         FIELD(INTEGER, PredictedRow, launch),   FIELD(INTEGER, PredictedRow, time),
    FIELD(INTEGER, PredictedRow, stall), FIELD(INTEGER, PredictedRow, duration), FIELD(INTEGER, PredictedRow, category),
    FIELD(INTEGER, PredictedRow, line),  FIELD(TEXT, PredictedRow, text),
};
static const Layout PREDICTED_LAYOUT = LAYOUT(PredictedRow, PREDICTED_FIELDS);

typedef struct {
    Table *table;
    const ReplayRequest *request;
} Asking;

/* Masked lanes count as work, so the recording itself can be shorter than its demand. */
static void set_gains(GainRow *row, const Replay *replay, const ChangeOutcome *outcome) {
    double recorded = (double)replay->recorded, least = fmin((double)outcome->demand, recorded);
    row->cautious = real_cell(1 - fmax(outcome->spans[READING_CAUTIOUS], least) / recorded);
    row->hopeful = real_cell(1 - fmax(outcome->spans[READING_HOPEFUL], least) / recorded);
    row->limit = real_cell(1 - least / recorded);
    row->noise = real_cell((double)replay->noise / recorded);
    row->recorded_cycles = replay->recorded;
}

static bool add_gain(Table *table, const Replay *replay, const ChangeOutcome *outcome, sqtt_error *err) {
    GainRow row = {NULL,    MISSING_CELL,         MISSING_CELL,  MISSING_CELL,     MISSING_CELL,
                   MISSING, replay->instructions, replay->spent, replay->is_sample};
    const char *fault = replay->fault;
    if (!fault && outcome->is_left_out)
        fault = "its waves are too long for the budget";
    if (!fault)
        set_gains(&row, replay, outcome);
    else if (!(row.fault = intern_string(table->context, fault)))
        return fail_memory(err);
    return table_append_structs(table, &GAIN_LAYOUT, &row, 1, err);
}

static bool copy_waves(const Question *question, WaveList *waves, sqtt_error *err) {
    if (!inputs_find_dispatches(question->capture->inputs, question->trace, err))
        return false;
    return vec_append(waves, question->waves.items, question->waves.count) || fail_memory(err);
}

static const char NO_WAVES[] = "no wave was traced instruction by instruction";

static bool add_gains(void *data, const Question *question, sqtt_error *err) {
    const Asking *asking = data;
    const ReplayRequest *request = asking->request;
    Replay replay = {request->changes, request->change_count, request->budget,
                     new_array(ChangeOutcome, request->change_count), .fault = question->waves.count ? NULL : NO_WAVES};
    WaveList waves = {0};
    bool ok = replay.outcomes ? copy_waves(question, &waves, err) : fail_memory(err);
    ok = ok && (replay.fault || replay_dispatch(question->trace, &waves, &replay, err));
    for (size_t i = 0; ok && i < request->change_count; i++)
        ok = add_gain(asking->table, &replay, &replay.outcomes[i], err);
    vec_free(&waves);
    free(replay.outcomes);
    return ok;
}

/* One of a wave's two counters, as the predicted instructions drive it. */
typedef struct {
    int64_t issued, retired;
} Count;

typedef struct {
    const Prediction *prediction;
    Table *table;
    int64_t *ordinals; /* by access: how many its counter had been given, with it */
    Count counts[2];   /* of vector memory, and of the rest */
} Teller;

static const Counter COUNTERS[] = {COUNTER_LOAD, COUNTER_DS};

/* An edit changes what a wait needs, and so the counts that it would have. False if memory ran out. */
static bool rewrite_wait(Teller *teller, const ReplayStep *wait, const Text **text) {
    const ReplayedCu *cu = teller->prediction->cu;
    int64_t needed[] = {teller->counts[0].retired, teller->counts[1].retired};
    for (const uint32_t *need = &cu->needs.items[wait->needs]; *need != NO_ACCESS_INDEX; need++) {
        int64_t *own = &needed[cu->accesses.items[*need].kind != STEP_MEMORY];
        *own = max_i64(*own, teller->ordinals[*need]);
    }
    const CounterFacts *stated = wait->row == NO_ROW ? NULL : &cu->rows[wait->row].facts.counters;
    bool is_same = stated != NULL;
    int limits[COUNT_OF(COUNTERS)];
    for (size_t i = 0; i < COUNT_OF(COUNTERS); i++) {
        Count *count = &teller->counts[i];
        int64_t taken = stated && stated->waits_on >> COUNTERS[i] & 1 ? count->issued - stated->limits[COUNTERS[i]] : 0;
        is_same &= max_i64(taken, count->retired) == needed[i];
        limits[i] = needed[i] > count->retired ? (int)min_i64(count->issued - needed[i], NO_COUNT - 1) : NO_COUNT;
        count->retired = needed[i];
    }
    if (is_same)
        return true;
    Buffer spelled = {0};
    spell_wait(&spelled, limits[0], limits[1]);
    *text = intern_buffer(teller->table->context, &spelled);
    buffer_free(&spelled);
    return *text != NULL;
}

/* A wait that an edit added is told only if it held the wave up. It has the line of the next instruction; or, after
 * the last, its time goes to that one. */
static bool tell_wave(Teller *teller, size_t number, sqtt_error *err) {
    const Prediction *prediction = teller->prediction;
    const ReplayedCu *cu = prediction->cu;
    const ReplayWave *wave = &prediction->schedule->waves.items[number];
    const ReplayStep *steps = prediction->schedule->steps.items;
    uint32_t stop = wave->stop;
    while (stop > wave->first && steps[stop - 1].row == NO_ROW)
        stop--;
    memset(teller->counts, 0, sizeof teller->counts);
    for (uint32_t at = wave->first; at < stop; at++) {
        const ReplayStep *step = &steps[at], *listed = step;
        StepTimes times = prediction->times[at];
        times.end = at + 1 == stop ? prediction->times[wave->stop - 1].end : times.end;
        if (step->row == NO_ROW && times.end == times.issue)
            continue;
        while (listed->row == NO_ROW)
            listed++;
        bool only_waits = step->kind == STEP_WAIT || step->kind == STEP_BARRIER;
        PredictedRow row = {wave->wave,
                            NULL,
                            cu->origin + prediction->launches[number],
                            cu->origin + times.ready,
                            (only_waits ? times.end : times.issue) - times.ready,
                            times.end - times.ready,
                            step->row == NO_ROW ? IMMED : step->category,
                            cu->rows[listed->row].line};
        if (is_access(step->kind))
            teller->ordinals[step->access] = ++teller->counts[step->kind != STEP_MEMORY].issued;
        if (step->kind == STEP_WAIT && !rewrite_wait(teller, step, &row.text))
            return fail_memory(err);
        if (!table_append_structs(teller->table, &PREDICTED_LAYOUT, &row, 1, err))
            return false;
    }
    return true;
}

static bool tell_cu(void *table, const Prediction *prediction, sqtt_error *err) {
    Teller teller = {prediction, table, .ordinals = new_array(int64_t, prediction->cu->accesses.count)};
    bool ok = teller.ordinals || fail_memory(err);
    for (size_t i = 0; ok && i < prediction->schedule->waves.count; i++)
        ok = tell_wave(&teller, i, err);
    free(teller.ordinals);
    return ok;
}

static bool add_prediction(void *data, const Question *question, sqtt_error *err) {
    const Asking *asking = data;
    const char *fault = question->waves.count ? NULL : NO_WAVES;
    WaveList waves = {0};
    bool ok = copy_waves(question, &waves, err) &&
              (fault || predict_dispatch(question->trace, &waves, asking->request->changes[0], asking->request->reading,
                                         tell_cu, asking->table, &fault, err));
    vec_free(&waves);
    return ok && (!fault || fail(err, SQTT_ERROR_NO_DATA, "%s: %s", question->trace->domain->path->bytes, fault));
}

static Table *ask(Capture *capture, const ReplayRequest *request, const Layout *layout, Answerer *answer,
                  sqtt_error *err) {
    Asking asking = {table_from_structs(capture->context, layout, NULL, 0, err), request};
    return asking.table ? table_if(asking.table, ask_domains(capture, &(QueryOptions){0}, answer, &asking, err)) : NULL;
}

Table *query_replay(Capture *capture, const ReplayRequest *request, sqtt_error *err) {
    return ask(capture, request, &GAIN_LAYOUT, add_gains, err);
}

Table *query_prediction(Capture *capture, const ReplayRequest *request, sqtt_error *err) {
    return ask(capture, request, &PREDICTED_LAYOUT, add_prediction, err);
}
