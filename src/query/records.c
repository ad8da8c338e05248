/* capture:records() */
#include "analysis/records.h"
#include "query/capture_scan.h"

typedef struct {
    const Wave *wave;
    int64_t time, value, flags;
} RecordRow;

typedef struct {
    CaptureScan base;
    RecordStream stream;
    Occupants occupants;
    RecordRow rows[BATCH_ROWS];
} RecordScan;

enum { UNJUDGED, KEPT, LEFT_OUT };

static Step produce_records(Scan *scan, sqtt_error *err) {
    RecordScan *self = (RecordScan *)scan;
    Cursor *cursor = &self->base.cursor;
    RecordRun run;
    Step step = self->stream.trace ? records_next(&self->stream, BATCH_ROWS, &run, err) : STEP_END;
    if (step == STEP_END) {
        bool lacked_some = self->stream.engine && self->stream.engine->lacks_records;
        records_close(&self->stream);
        self->occupants.count = 0;
        step = cursor_next_engine(cursor, true, err);
        if (lacked_some || cursor->passed_lost_records)
            scan->gaps |= LACKS_ROWS;
        return step != STEP_MORE || records_open(&self->stream, cursor->trace, cursor->engine, false, err)
                   ? step
                   : STEP_FAILED;
    }
    const Filter *filter = &self->base.filter;
    bool takes_all = !filter->places->count && !filter->kernel;
    size_t count = 0;
    for (size_t i = 0; step == STEP_MORE && i < run.count; i++) {
        const Record *record = &run.records[i];
        Occupant *occupant = occupant_of(&self->occupants, cursor->trace, cursor->engine, record);
        if (!occupant || (self->base.filter.wants_labels && !wave_label(cursor->trace, occupant->wave)))
            return step_out_of_memory(err);
        self->rows[count] = (RecordRow){occupant->wave, record->time, (int64_t)record->value, record->flags};
        if (!takes_all && occupant->verdict == UNJUDGED)
            occupant->verdict = filter_keeps_wave(filter, occupant->wave) ? KEPT : LEFT_OUT;
        count += occupant->verdict != LEFT_OUT;
    }
    return step == STEP_MORE ? struct_scan_offer(scan, self->rows, count) : step;
}

static void close_records(Scan *scan) {
    RecordScan *self = (RecordScan *)scan;
    records_close(&self->stream);
    vec_free(&self->occupants);
    cursor_close(&self->base.cursor);
}

static Table *query_records(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, RecordRow, time),  FIELD(INTEGER, RecordRow, value), WAVE_PLACE_FIELDS(RecordRow),
        FIELD(INTEGER, RecordRow, flags), WAVE_DOMAIN_FIELD(RecordRow),     WAVE_INSTANCE_FIELDS(RecordRow),
        WAVE_LABEL_FIELD(RecordRow),      WAVE_ID_FIELD(RecordRow),
    };
    static const StructSource source = CAPTURE_SOURCE(RecordScan, RecordRow, fields, produce_records, close_records);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_RECORDS = {"records", query_records, NO_OPTIONS};
