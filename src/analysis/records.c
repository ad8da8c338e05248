#include "analysis/records.h"

#include "base/sort.h"

static void close_reader(RecordStream *stream) {
    if (stream->reader)
        stream->trace->source->functions->close_records(stream->reader);
    stream->reader = NULL;
}

static Step next_run(RecordStream *stream, sqtt_error *err) {
    const Trace *trace = stream->trace;
    if (!stream->reader)
        return STEP_END;
    Step step = trace->source->functions->next_records(stream->reader, &stream->run, &stream->tally, err);
    if (step == STEP_MORE)
        domain_progress(trace->domain, stream->run.bytes);
    if (step == STEP_END) {
        stream->engine->lacks_records |= stream->tally.counts[DIAGNOSTIC_UNREADABLE_FILE] > 0;
        domain_report(trace->domain, PASS_RECORDS, (size_t)stream->engine->se, &stream->tally);
        close_reader(stream);
    }
    return step;
}

static bool sort_by_time(RecordStream *stream, sqtt_error *err) {
    VEC(Record) all = {0};
    Step step = STEP_MORE;
    for (RecordRun run; step == STEP_MORE && (step = records_next(stream, SIZE_MAX, &run, err)) == STEP_MORE;) {
        if (!vec_reserve(&all, all.count + run.count))
            step = step_out_of_memory(err);
        for (size_t i = 0; step == STEP_MORE && i < run.count; i++)
            all.items[all.count++] = run.records[i];
    }
    Keyed *order = step == STEP_END ? new_array(Keyed, all.count) : NULL;
    for (size_t i = 0; order && i < all.count; i++)
        order[i] = (Keyed){(uint64_t)all.items[i].time, i};
    bool ok = step == STEP_END &&
              ((order && sort_keyed(order, all.count) && vec_reserve(&stream->sorted, all.count)) || fail_memory(err));
    for (size_t i = 0; ok && i < all.count; i++)
        stream->sorted.items[stream->sorted.count++] = all.items[order[i].index];
    stream->run = (RecordRun){.records = stream->sorted.items, .count = stream->sorted.count};
    free(order);
    vec_free(&all);
    return ok;
}

bool records_open(RecordStream *stream, Trace *trace, Engine *engine, bool by_time, sqtt_error *err) {
    *stream = (RecordStream){.trace = trace, .engine = engine};
    stream->reader =
        trace->source->functions->open_records(trace->source, engine->se, trace->domain->decoding->keep_going, err);
    return stream->reader && (!by_time || sort_by_time(stream, err));
}

Step records_next(RecordStream *stream, size_t most, RecordRun *run, sqtt_error *err) {
    Step step = context_proceed(trace_context(stream->trace), err) ? STEP_MORE : STEP_FAILED;
    while (step == STEP_MORE && !stream->run.count)
        step = next_run(stream, err);
    if (step != STEP_MORE)
        return step;
    *run = stream->run;
    run->count = min_size(most, run->count);
    stream->run.records += run->count;
    stream->run.count -= run->count;
    return STEP_MORE;
}

void records_close(RecordStream *stream) {
    close_reader(stream);
    tally_clear(&stream->tally);
    vec_free(&stream->sorted);
    *stream = (RecordStream){0};
}

Occupant *occupants_refill(Occupants *occupants, Trace *trace, Engine *engine, const Record *record) {
    int64_t index = engine_slot_at(trace, engine, record->place);
    if (index < 0 || !vec_reserve(occupants, (size_t)record->place + 1))
        return NULL;
    while (occupants->count <= record->place)
        occupants->items[occupants->count++] = (Occupant){0};
    const Slot *slot = &engine->slots.items[index];
    uint32_t instance = slot_instance_at(slot, record->time);
    Occupant *occupant = &occupants->items[record->place];
    occupant->slot = (uint32_t)index;
    occupant->verdict = 0;
    occupant->wave = &slot->waves[instance];
    occupant->from = instance ? occupant->wave->start : INT64_MIN;
    occupant->until = instance + 1 < slot->count ? occupant->wave[1].start : INT64_MAX;
    if (!engine->losses.count)
        return occupant;
    /* Before the first launch, a loss may have taken an earlier one. */
    bool is_early = record->time < occupant->wave->start;
    int64_t loss = engine_next_loss(engine, is_early ? 0 : occupant->wave->start);
    occupant->follows_loss = loss <= record->time;
    occupant->from = max_i64(occupant->from, occupant->follows_loss ? loss : is_early ? 0 : occupant->wave->start);
    occupant->until = min_i64(occupant->until, occupant->follows_loss ? INT64_MAX : loss);
    occupant->until = min_i64(occupant->until, is_early ? occupant->wave->start : INT64_MAX);
    return occupant;
}

static bool survey_run(Trace *trace, Engine *engine, Occupants *occupants, RecordRun run, Tally *tally) {
    for (const Record *record = run.records; record < run.records + run.count; record++) {
        if (record->flags & RECORD_FROM_TRAP)
            continue;
        Occupant *occupant = occupant_of(occupants, trace, engine, record);
        if (!occupant)
            return false;
        if (UNLIKELY(record->time < occupant->last_time) && !engine->is_disordered) {
            engine->is_disordered = true;
            tally_add(tally, DIAGNOSTIC_RECORDS_OUT_OF_ORDER, "%s: at cycle %lld",
                      trace_describe(trace, PART_RECORDS, run.part).text, (long long)record->time);
        }
        occupant->last_time = record->time;
        occupant->wave->records++;
        engine->first_record_time = min_i64(engine->first_record_time, record->time);
        engine->last_record_time = max_i64(engine->last_record_time, record->time);
    }
    engine->records += (int64_t)run.count;
    return true;
}

bool engine_survey(Trace *trace, Engine *engine, sqtt_error *err) {
    if (engine->is_surveyed || !engine->has_records)
        return true;
    /* An earlier survey may have been interrupted. */
    engine->records = engine->last_record_time = 0;
    engine->first_record_time = MAX_CYCLE;
    engine->is_disordered = false;
    for (size_t i = 0; i < engine->slots.count; i++)
        for (uint32_t instance = 0; instance < engine->slots.items[i].count; instance++)
            engine->slots.items[i].waves[instance].records = 0;

    RecordStream stream;
    Occupants occupants = {0};
    Tally tally = {0};
    Step step = records_open(&stream, trace, engine, false, err) ? STEP_MORE : STEP_FAILED;
    for (RecordRun run; step == STEP_MORE && (step = records_next(&stream, SIZE_MAX, &run, err)) == STEP_MORE;)
        if (!survey_run(trace, engine, &occupants, run, &tally))
            step = step_out_of_memory(err);
    if ((engine->is_surveyed = step == STEP_END))
        domain_report(trace->domain, PASS_ORDER, (size_t)engine->se, &tally);
    records_close(&stream);
    vec_free(&occupants);
    tally_clear(&tally);
    return engine->is_surveyed;
}
