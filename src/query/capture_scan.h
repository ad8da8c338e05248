/* What the lazy tables of a Capture share. */
#pragma once

#include "decode/selection.h"
#include "model/fields.h"
#include "query/query.h"

#define WAVE_PLACE_FIELDS(Row) \
    FIELD_VIA(INTEGER, Row, wave, se), FIELD_VIA(INTEGER, Row, wave, cu), FIELD_VIA(INTEGER, Row, wave, simd), \
        FIELD_VIA(INTEGER, Row, wave, slot)
#define WAVE_INSTANCE_FIELDS(Row) \
    FIELD_VIA(INTEGER, Row, wave, instance), FIELD_VIA_AS("kernel", TEXT, Row, wave, kernel_name)
#define WAVE_DOMAIN_FIELD(Row) FIELD_VIA(TEXT, Row, wave, domain)
#define WAVE_LABEL_FIELD(Row) FIELD_VIA_AS("wave", TEXT, Row, wave, label)
#define WAVE_FIELDS(Row) \
    WAVE_DOMAIN_FIELD(Row), WAVE_PLACE_FIELDS(Row), WAVE_INSTANCE_FIELDS(Row), WAVE_LABEL_FIELD(Row)

typedef struct {
    StructScan base;
    QueryOptions options;
    Selection selection;
    Tour tour;
} CaptureScan;

bool capture_scan_open(Scan *scan, sqtt_error *err);
void capture_table_free(void *state);

/* `close` must call tour_end, after closing whatever uses the tour's trace. */
#define CAPTURE_SOURCE(ScanType, Row, fields, produce, close) \
    { {sizeof(ScanType), capture_scan_open, struct_scan_next, close, capture_table_free}, LAYOUT(Row, fields), produce }

Table *capture_table(Capture *capture, const StructSource *source, const QueryOptions *options, sqtt_error *err);

static inline Selection selection_of(const QueryOptions *options) {
    return options->where ? (Selection){.conditions = *options->where} : (Selection){0};
}
