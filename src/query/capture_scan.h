/* What the tables of a Capture share. */
#pragma once

#include "analysis/code_part.h"
#include "analysis/main_loops.h"
#include "analysis/marker_source.h"
#include "model/fields.h"
#include "query/cursor.h"
#include "query/query.h"

#define WAVE_PLACE_FIELDS(Row) \
    FIELD_VIA(INTEGER, Row, wave, se), FIELD_VIA(INTEGER, Row, wave, cu), FIELD_VIA(INTEGER, Row, wave, simd), \
        FIELD_VIA(INTEGER, Row, wave, slot)
#define WAVE_INSTANCE_FIELDS(Row) \
    FIELD_VIA(INTEGER, Row, wave, instance), FIELD_VIA_AS("kernel", TEXT, Row, wave, kernel_name)
#define WAVE_DOMAIN_FIELD(Row) FIELD_VIA(TEXT, Row, wave, domain)
#define WAVE_LABEL_FIELD(Row) FIELD_VIA_AS("wave", TEXT, Row, wave, label)
#define WAVE_ID_FIELD(Row) FIELD_VIA_AS("wave_id", INTEGER, Row, wave, key)
#define WAVE_NAMING_FIELDS(Row) \
    WAVE_DOMAIN_FIELD(Row), WAVE_PLACE_FIELDS(Row), WAVE_INSTANCE_FIELDS(Row), WAVE_LABEL_FIELD(Row)
#define WAVE_FIELDS(Row) WAVE_NAMING_FIELDS(Row), WAVE_ID_FIELD(Row)

extern const Vocabulary CLASSES, CAUSES;

/* For a row with a CodeRow named `code`. */
#define CLASS_FIELD(Row) CATEGORY_VIA_AS("class", Row, code, class_name, CLASSES)
#define CODE_FIELDS(Row) \
    FIELD_VIA(TEXT, Row, code, text), FIELD_VIA(TEXT, Row, code, source), FIELD_VIA(TEXT, Row, code, opcode), \
        CLASS_FIELD(Row)

/* For a row with a Cost named `cost`, and `cycles`. */
#define COST_FIELDS(Row) \
    TOTAL_AS("hits", Row, cost.hits), TOTAL_AS("latency", Row, cost.latency), TOTAL_AS("stall", Row, cost.stall), \
        TOTAL_AS("idle", Row, cost.idle), TOTAL(Row, cycles)

typedef struct {
    StructScan base;
    const QueryOptions *options;
    Filter filter;
    Cursor cursor;
} CaptureScan;

bool capture_scan_open(Scan *scan, sqtt_error *err);
void capture_table_free(void *state);

/* `close` must call cursor_close, after closing whatever uses the cursor's trace. */
#define CAPTURE_SOURCE(ScanType, Row, fields, produce, close) \
    { {sizeof(ScanType), capture_scan_open, struct_scan_next, close, capture_table_free}, LAYOUT(Row, fields), produce }

/* A lazy table. It keeps a copy of the options, which take `size` bytes. */
Table *capture_table(Capture *capture, const StructSource *source, const QueryOptions *options, size_t size,
                     sqtt_error *err);

/* Called for each domain before its first wave. */
typedef bool DomainStarter(CaptureScan *scan, sqtt_error *err);

/* These move on through the scan's domains as each one's stream ends, and note in the scan what is lost. */
Step capture_scan_next_wave(CaptureScan *scan, WaveStream *waves, DomainStarter *start, TracedWave *traced,
                            sqtt_error *err);
Step capture_scan_next_markers(CaptureScan *scan, MarkerSource *source, const Regions *regions, unsigned how,
                               sqtt_error *err);

/* Opens a stream of the waves that a selection takes. */
bool waves_open_selected(WaveStream *stream, Trace *trace, const Selection *selection, sqtt_error *err);

/* What is asked of one domain. */
typedef struct {
    Capture *capture;
    Trace *trace;
    const QueryOptions *options;
    const Filter *filter;
    WaveList waves; /* those with an id that the filter takes */
} Question;

/* Asks each selected domain in turn. */
typedef bool Answerer(void *data, const Question *question, sqtt_error *err);
bool ask_domains(Capture *capture, const QueryOptions *options, Answerer *answer, void *data, sqtt_error *err);

/* A stored table, to which each selected domain adds its rows. */
typedef bool RowAdder(Table *table, const Question *question, sqtt_error *err);
Table *table_of_domains(Capture *capture, const QueryOptions *options, const Layout *layout, RowAdder *add,
                        sqtt_error *err);

/* For a source that hands its rows to a function. */
typedef struct {
    Table *table;
    const Trace *trace;
} DomainRows;

/* The loops of all the waves that pass the capture's own filters, so that every question to it has the same. */
const Flow *capture_flow(const Capture *capture, Trace *trace, sqtt_error *err);
const MainLoops *capture_main_loops(const Capture *capture, Trace *trace, const Flow *flow, sqtt_error *err);

/* The code that the capture's tables list. It likewise depends on the capture's own filters alone. */
const CodePart *capture_code_part(const Capture *capture, Trace *trace, sqtt_error *err);

/* As bytes_of_row takes them. The caller frees them. NULL on failure. */
int *list_wave_sizes(const Question *question, sqtt_error *err);

static inline unsigned clock_flag(const Capture *capture) {
    return capture->options.raw_clock ? RAW_CLOCK : 0;
}

static inline void note_if_partial(Table *table, const Result *result) {
    if (result->is_partial)
        table_note_gaps(table, LACKS_ROWS | LACKS_TERMS);
}
