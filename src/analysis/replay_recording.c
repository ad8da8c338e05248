#include "analysis/replay_recording.h"

#include "trace/wave_stream.h"

enum { LANES = 64, LEAST_LANE_BYTES = 4, LEAST_LDS_CYCLES = 2, USUAL_BANKS = 32, BANK_BYTES = 4 };

static StepKind kind_of(const Facts *facts) {
    switch (facts->class_id) {
    case CLASS_MATRIX:
        return STEP_MATRIX;
    case CLASS_VALU:
        return STEP_VECTOR;
    case CLASS_LDS:
        return STEP_LDS;
    case CLASS_VMEM:
    case CLASS_FLAT:
        return STEP_MEMORY;
    case CLASS_SMEM:
        return STEP_SCALAR_MEMORY;
    case CLASS_WAIT:
        return STEP_WAIT;
    case CLASS_BARRIER:
        return STEP_BARRIER;
    case CLASS_NOP:
    case CLASS_BRANCH:
        return STEP_PLAIN;
    default:
        return facts->kind == KIND_END ? STEP_LAST : facts->kind == KIND_PRIORITY ? STEP_PLAIN : STEP_SCALAR;
    }
}

RowService *list_row_services(const Trace *trace) {
    int banks = INT32_MAX;
    FOR_TARGETS (target, trace->targets)
        banks = (int)min_i64(banks, target->lds_banks ? target->lds_banks : USUAL_BANKS);
    RowService *services = new_array(RowService, trace->code.rows.count);
    for (size_t i = 0; services && i < trace->code.rows.count; i++) {
        const CodeRow *row = &trace->code.rows.items[i];
        int64_t bytes = LANES * max_i64(LEAST_LANE_BYTES, row->facts.lane_bytes);
        services[i].kind = kind_of(&row->facts);
        if (services[i].kind == STEP_MEMORY)
            services[i].nominal = (int32_t)(bytes / MEMORY_PATH_BYTES);
        else if (services[i].kind == STEP_LDS)
            services[i].nominal = (int32_t)max_i64(LEAST_LDS_CYCLES, bytes / BANK_BYTES / banks);
        else if (services[i].kind <= STEP_MATRIX)
            services[i].nominal = services[i].kind == STEP_MATRIX ? row->matrix_cycles : ISSUE_SLOT;
    }
    return services;
}

static bool add_needs(ReplayedCu *cu, const PendingList *list) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].tag != NO_ACCESS_INDEX && !vec_push(&cu->needs, list->items[i].tag))
            return false;
    return true;
}

/* The last instruction waits for everything. */
bool link_waits(ReplayedCu *cu, WaitTracker *tracker, ReplayStep *step, const ReplayStep *end) {
    tracker->lists_retired = true;
    wait_tracker_begin_wave(tracker, cu->rows);
    for (; step < end; step++) {
        if (step->row == NO_ROW || (step->kind <= STEP_MATRIX && step->kind != STEP_SCALAR))
            continue;
        tracker->tag = is_access(step->kind) ? step->access : NO_ACCESS_INDEX;
        wait_tracker_step(tracker, step->row);
        if (step->kind != STEP_WAIT && step->kind != STEP_LAST)
            continue;
        size_t first = cu->needs.count;
        if (!add_needs(cu, &tracker->retired))
            return false;
        for (const CounterQueue *queue = tracker->queues;
             step->kind == STEP_LAST && queue < tracker->queues + COUNTER_COUNT; queue++)
            if (!add_needs(cu, &(PendingList){queue->first, .count = (size_t)(queue->end - queue->first)}))
                return false;
        step->needs = first == cu->needs.count ? NO_NEEDS : (uint32_t)first;
        if (step->needs != NO_NEEDS && !vec_push(&cu->needs, NO_ACCESS_INDEX))
            return false;
    }
    return !tracker->failed;
}

typedef struct {
    ReplayedCu *cu;
    WaitTracker tracker;
    bool is_usable;
} Recorder;

static bool add_step(ReplayedCu *cu, Instruction at, int32_t ready) {
    StepKind kind = cu->by_row[at.row].kind;
    int64_t start = at.time - cu->origin, time = kind == STEP_LAST ? ready : max_i64(start, ready);
    int64_t issue = kind <= STEP_SCALAR_MEMORY ? max_i64(time, start + min_i64(at.stall, at.duration)) : time;
    ReplayStep step = {.own = (int32_t)(issue - ready),
                       .busy = (int32_t)max_i64(0, start + at.duration - issue),
                       .issue = (int32_t)issue,
                       .gap = (int32_t)(time - ready),
                       .row = at.row,
                       .kind = kind,
                       .category = (uint8_t)at.category};
    if (is_access(kind)) {
        step.access = (uint32_t)cu->accesses.count;
        ReplayAccess access = {ready, (int32_t)time, step.issue, INT32_MAX, at.row, (uint32_t)cu->recorded.steps.count,
                               kind,  false};
        if (!vec_push(&cu->accesses, access))
            return false;
    }
    return vec_push(&cu->recorded.steps, step);
}

/* An instruction ends, at the latest, when the next one begins. */
static bool take_wave(void *data, const TracedWave *traced) {
    Recorder *recorder = data;
    ReplayedCu *cu = recorder->cu;
    ReplaySteps *steps = &cu->recorded.steps;
    ReplayWave wave = {traced->wave, .first = (uint32_t)steps->count};
    if (traced->facts.begin == MISSING)
        recorder->is_usable = false;
    cu->origin = cu->recorded.waves.count ? cu->origin : traced->facts.begin;
    wave.begin = (int32_t)min_i64(max_i64(traced->facts.begin - cu->origin, 0), LONGEST_REPLAY);
    InstructionWalk walk = traced->instructions;
    for (Instruction at; recorder->is_usable && next_instruction(&walk, &at);) {
        int64_t start = at.time - cu->origin;
        recorder->is_usable = at.row >= 0 && start > -LONGEST_REPLAY && start + at.duration < LONGEST_REPLAY;
        ReplayStep *last = steps->count > wave.first ? vec_last(steps) : NULL;
        if (last && recorder->is_usable)
            last->busy = (int32_t)max_i64(0, at.continues ? start + at.duration - last->issue
                                                          : min_i64(last->busy, start - last->issue));
        if (recorder->is_usable && !at.continues && !add_step(cu, at, last ? last->issue + last->busy : wave.begin))
            return false;
    }
    wave.stop = (uint32_t)steps->count;
    if (wave.stop == wave.first)
        return true;
    wave.end = vec_last(steps)->issue + vec_last(steps)->busy;
    cu->span = (int32_t)max_i64(cu->span, wave.end);
    return vec_push(&cu->recorded.waves, wave) &&
           link_waits(cu, &recorder->tracker, steps->items + wave.first, steps->items + wave.stop);
}

bool record_cu(ReplayedCu *cu, const Trace *trace, const WaveList *waves, bool *is_usable, sqtt_error *err) {
    size_t count = 0;
    for (size_t i = 0; i < waves->count; i++)
        count += trace->domain->stored[waves->items[i]->id].packed_count;
    cu->rows = trace->code.rows.items;
    cu->span = 0;
    cu->recorded.waves.count = cu->recorded.steps.count = cu->accesses.count = cu->needs.count = 0;
    if (!vec_reserve(&cu->recorded.steps, count) || !vec_push(&cu->needs, NO_ACCESS_INDEX))
        return fail_memory(err);
    Recorder recorder = {cu, .is_usable = true};
    WaveScratch scratch = {0};
    bool ok = waves_read(trace, waves, &scratch, take_wave, &recorder, err);
    wave_scratch_free(&scratch);
    wait_tracker_free(&recorder.tracker);
    *is_usable = recorder.is_usable && cu->span > 0;
    return ok;
}

void replayed_cu_free(ReplayedCu *cu) {
    schedule_free(&cu->recorded);
    vec_free(&cu->accesses);
    vec_free(&cu->needs);
}
