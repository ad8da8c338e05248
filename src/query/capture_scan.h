/* What the tables of a Capture share. */
#pragma once

#include "analysis/marker_source.h"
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

/* For a row with a Cost named `cost`, and `cycles`. */
#define COST_FIELDS(Row) \
    FIELD_AS("hits", INTEGER, Row, cost.hits), FIELD_AS("latency", INTEGER, Row, cost.latency), \
        FIELD_AS("stall", INTEGER, Row, cost.stall), FIELD_AS("idle", INTEGER, Row, cost.idle), \
        FIELD(INTEGER, Row, cycles)

typedef struct {
    StructScan base;
    QueryOptions options;
    Selection selection;
    Cursor cursor;
} CaptureScan;

bool capture_scan_open(Scan *scan, sqtt_error *err);
void capture_table_free(void *state);

/* `close` must call cursor_close, after closing whatever uses the cursor's trace. */
#define CAPTURE_SOURCE(ScanType, Row, fields, produce, close) \
    { {sizeof(ScanType), capture_scan_open, struct_scan_next, close, capture_table_free}, LAYOUT(Row, fields), produce }

Table *capture_table(Capture *capture, const StructSource *source, const QueryOptions *options, sqtt_error *err);

/* These move on through the scan's domains as each one's stream ends. */
Step capture_scan_next_wave(CaptureScan *scan, WaveStream *files, TracedWave *traced, bool *is_new_domain,
                            sqtt_error *err);
Step capture_scan_next_markers(CaptureScan *scan, MarkerSource *source, const Regions *regions, unsigned how,
                               sqtt_error *err);

/* A stored table, to which each selected domain adds its rows. */
typedef bool RowAdder(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err);
Table *table_of_domains(Capture *capture, const QueryOptions *options, const Layout *layout, RowAdder *add,
                        sqtt_error *err);
/* Visits the files of a trace folder, and its stats CSV. */
typedef bool FileVisitor(void *data, const char *path, const char *kind, sqtt_error *err);
bool domain_list_files(const Domain *domain, FileVisitor *visit, void *data, sqtt_error *err);

/* Marks the columns that add up executions, when some could not be counted. */
void mark_sums_partial(Table *table);

static inline Selection selection_of(const QueryOptions *options) {
    return options->where ? (Selection){.conditions = *options->where} : (Selection){0};
}
