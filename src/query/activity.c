/* capture:activity() */
#include "analysis/activity.h"

#include "query/capture_scan.h"

typedef struct {
    const Text *domain, *class;
    const ActivityBin *bin;
    int64_t busy;
    bool other_simd;
} ActivityRow;

static const Vocabulary BUSY_CLASSES = {CLASS_NAMES, ANY_CLASS, "any"};

static const Field FIELDS[] = {
    FIELD(TEXT, ActivityRow, domain),           FIELD_VIA(INTEGER, ActivityRow, bin, se),
    FIELD_VIA(INTEGER, ActivityRow, bin, cu),   FIELD_VIA(INTEGER, ActivityRow, bin, simd),
    CATEGORY(ActivityRow, class, BUSY_CLASSES), FIELD_VIA(INTEGER, ActivityRow, bin, start),
    FIELD_VIA(INTEGER, ActivityRow, bin, stop), TOTAL(ActivityRow, busy),
    FIELD(BOOLEAN, ActivityRow, other_simd),
};
static const Layout ACTIVITY_LAYOUT = LAYOUT(ActivityRow, FIELDS);

/* The other SIMD has no number, so no choice of SIMDs takes it. */
static bool is_wanted(const Conditions *places, const ActivityBin *bin) {
    return bin->simd != OTHER_SIMD ||
           (conditions_allow(places, "se", integer_cell(bin->se)) &&
            conditions_allow(places, "cu", integer_cell(bin->cu)) && !conditions_mention(places, "simd"));
}

/* Takes `activity`, which is NULL after a failure. */
static bool add_bins(Table *table, const Question *question, const Activity *activity, sqtt_error *err) {
    if (!activity)
        return false;
    note_if_partial(table, &activity->base);
    const Text *classes[ANY_CLASS + 1];
    bool ok = true;
    for (int i = 0; ok && i <= ANY_CLASS; i++)
        ok = (classes[i] = intern_string(table->context, i == ANY_CLASS ? "any" : CLASS_NAMES[i])) || fail_memory(err);
    for (size_t i = 0; ok && i < activity->bins.count; i++) {
        const ActivityBin *bin = &activity->bins.items[i];
        ActivityRow row = {question->trace->domain->name, classes[bin->class_id], bin, bin->busy,
                           bin->simd == OTHER_SIMD};
        ok = !is_wanted(question->filter->places, bin) || table_append_structs(table, &ACTIVITY_LAYOUT, &row, 1, err);
    }
    result_release(activity);
    return ok;
}

typedef struct {
    QueryOptions query;
    int64_t bins; /* of time */
} ActivityOptions;

static bool add_activity(Table *table, const Question *question, sqtt_error *err) {
    Trace *trace = question->trace;
    int64_t bins = ((const ActivityOptions *)question->options)->bins;
    if (!add_bins(table, question, activity_of(trace, &question->waves, bins, err), err))
        return false;
    return !trace->index.other_simd_engines.count ||
           add_bins(table, question, other_simd_activity_of(trace, bins, err), err);
}

static Table *query_activity(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &ACTIVITY_LAYOUT, add_activity, err);
}

const Query QUERY_ACTIVITY = {"activity", query_activity,
                              OPTIONS(ActivityOptions, WHERE_OPTION, INTEGER_OPTION(ActivityOptions, bins, 1, 100000))};
