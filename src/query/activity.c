/* capture:activity(): when each SIMD was busy with each class of instruction. */
#include "analysis/matrix_cycles.h"
#include "base/files.h"
#include "base/intervals.h"
#include "query/capture_scan.h"
#include "source/folder/hardware_series.h"
#include "trace/opcodes.h"
#include "trace/wave_stream.h"

/* The classes from CLASS_WAIT on do no work. This one stands for the union of those that do. */
enum { ANY_CLASS = CLASS_WAIT, NEIGHBOUR = -1 };

typedef struct {
    const Text *domain, *class;
    int64_t start, stop, busy;
    int32_t se, cu, simd;
    bool other_simd;
} ActivityRow;

static const Field FIELDS[] = {
    FIELD(TEXT, ActivityRow, domain),  FIELD(INTEGER, ActivityRow, se),   FIELD(INTEGER, ActivityRow, cu),
    FIELD(INTEGER, ActivityRow, simd), FIELD(TEXT, ActivityRow, class),   FIELD(INTEGER, ActivityRow, start),
    FIELD(INTEGER, ActivityRow, stop), FIELD(INTEGER, ActivityRow, busy), FIELD(BOOLEAN, ActivityRow, other_simd),
};
static const Layout ACTIVITY_LAYOUT = LAYOUT(ActivityRow, FIELDS);

typedef struct {
    Table *table;
    Trace *trace;
    int64_t bins;
    int64_t *nominal; /* by row of code: a matrix instruction's cycles; or MISSING */
    Intervals busy[ANY_CLASS + 1];
    ActivityRow simd; /* the one in hand, with its whole span */
} Measuring;

static bool add_bins(Measuring *measuring, int class_id, sqtt_error *err) {
    ActivityRow row = measuring->simd;
    int64_t start = row.start, width = (row.stop - start + measuring->bins - 1) / measuring->bins;
    Coverage cursor = coverage_from(&measuring->busy[class_id], start);
    row.class = intern_string(measuring->table->context, class_id == ANY_CLASS ? "any" : CLASS_NAMES[class_id]);
    bool ok = row.class || fail_memory(err);
    for (; ok && row.start < measuring->simd.stop; row.start = row.stop) {
        row.stop = min_i64(row.start + width, measuring->simd.stop);
        row.busy = -coverage_before(&cursor, row.start);
        row.busy += coverage_before(&cursor, row.stop);
        ok = table_append_structs(measuring->table, &ACTIVITY_LAYOUT, &row, 1, err);
    }
    return ok;
}

/* Other-SIMD records tell only of memory instructions, so that SIMD has no other rows. */
static bool finish_simd(Measuring *measuring, sqtt_error *err) {
    bool ok = true;
    for (int class_id = 0; ok && class_id <= ANY_CLASS; class_id++) {
        bool is_known = !measuring->simd.other_simd || (class_id >= CLASS_VMEM && class_id <= CLASS_LDS);
        ok = ((intervals_unite(&measuring->busy[class_id]) &&
               (class_id == ANY_CLASS || intervals_absorb(&measuring->busy[ANY_CLASS], &measuring->busy[class_id]))) ||
              fail_memory(err)) &&
             (!is_known || add_bins(measuring, class_id, err));
        measuring->busy[class_id].count = 0;
    }
    return ok;
}

static bool add_work(Measuring *measuring, InstructionClass class_id, int64_t start, int64_t stop) {
    measuring->simd.start = min_i64(measuring->simd.start, start);
    measuring->simd.stop = max_i64(measuring->simd.stop, min_i64(stop, MAX_CYCLE));
    return (int)class_id >= ANY_CLASS || intervals_add(&measuring->busy[class_id], start, min_i64(stop, MAX_CYCLE));
}

static bool add_wave(Measuring *measuring, const TracedWave *traced) {
    const Wave *wave = traced->wave;
    bool ok = wave->start == MISSING || add_work(measuring, CLASS_OTHER, wave->start, wave->stop);
    for (const Instruction *at = traced->instructions; ok && at < traced->instructions + traced->instruction_count;
         at++) {
        int64_t issue = at->time + min_i64(at->stall, at->duration),
                nominal = at->row < 0 ? MISSING : measuring->nominal[at->row];
        ok = add_work(measuring,
                      at->row < 0 ? class_of_category(at->category)
                                  : measuring->trace->code.rows.items[at->row].class_id,
                      issue, nominal == MISSING ? at->time + at->duration : issue + nominal);
    }
    return ok;
}

static void begin_simd(Measuring *measuring, int se, int cu, int simd) {
    measuring->simd = (ActivityRow){.domain = measuring->trace->domain->name,
                                    .start = MAX_CYCLE,
                                    .se = se,
                                    .cu = cu,
                                    .simd = simd,
                                    .other_simd = simd == NEIGHBOUR};
}

static bool measure_waves(Measuring *measuring, const Selection *selection, sqtt_error *err) {
    WaveStream stream;
    const Wave *last = NULL;
    Step step = waves_open(&stream, measuring->trace, selection, WITH_INSTRUCTIONS, err) ? STEP_MORE : STEP_FAILED;
    for (TracedWave traced; step == STEP_MORE && (step = waves_next(&stream, &traced, err)) == STEP_MORE;
         last = traced.wave) {
        bool is_new = !last || !share_a_simd(last, traced.wave);
        if (last && is_new && !finish_simd(measuring, err))
            step = STEP_FAILED;
        if (is_new)
            begin_simd(measuring, traced.wave->se, traced.wave->cu, traced.wave->simd);
        if (step == STEP_MORE && traced.is_read && !add_wave(measuring, &traced))
            step = step_out_of_memory(err);
    }
    if (stream.lacks_some)
        mark_sums_partial(measuring->table);
    waves_close(&stream);
    return step == STEP_END && (!last || finish_simd(measuring, err));
}

/* Takes the files of one engine, from *next on. Its span is widened to that of the engine's traced waves. */
static bool measure_neighbour(Measuring *measuring, size_t *next, const Reading *reading) {
    const Trace *trace = measuring->trace;
    const ListedFiles *files = &trace->manifest.other_simd;
    NeighbourIssues issues = {0};
    int se = files->items[*next].se;
    int64_t cu = UNKNOWN_CU;
    bool ok = true;
    for (; ok && *next < files->count && files->items[*next].se == se; ++*next) {
        Path path;
        bool is_read = files->items[*next].size != MISSING &&
                       (ok = path_join(&path, trace->domain->path->bytes, files->items[*next].name, reading->err) &&
                             other_simd_read(&issues, &cu, path.string, reading));
        ok = ok || capture_tolerates(trace->capture, reading->tally, reading->err);
        if (!is_read)
            mark_sums_partial(measuring->table);
    }
    const Conditions *places = &trace->capture->options.places;
    bool is_wanted = issues.count && conditions_allow(places, "se", integer_cell(se)) &&
                     conditions_allow(places, "cu", integer_cell(cu)) && !conditions_mention(places, "simd");
    begin_simd(measuring, se, (int)cu, NEIGHBOUR);
    for (size_t i = 0; ok && is_wanted && i < issues.count; i++)
        ok = add_work(measuring, class_of_category(issues.items[i].category), issues.items[i].time,
                      issues.items[i].time + issues.items[i].duration) ||
             fail_memory(reading->err);
    for (size_t i = 0; ok && i < trace->manifest.waves.count; i++)
        if (trace->manifest.waves.items[i].se == se && trace->manifest.waves.items[i].begin != MISSING)
            add_work(measuring, CLASS_OTHER, trace->manifest.waves.items[i].begin, trace->manifest.waves.items[i].end);
    vec_free(&issues);
    return ok && (!is_wanted || finish_simd(measuring, reading->err));
}

static bool add_activity(Table *table, Trace *trace, const QueryOptions *options, sqtt_error *err) {
    Selection selection = selection_of(options);
    const Code *code = &trace->code;
    Measuring measuring = {table, trace, options->bins ? options->bins : 1, new_array(int64_t, code->rows.count),
                           .simd = {0}};
    for (size_t i = 0; measuring.nominal && i < code->rows.count; i++)
        measuring.nominal[i] =
            code->rows.items[i].class_id == CLASS_MATRIX
                ? matrix_cycles(&code->rows.items[i],
                                options->architecture ? options->architecture : trace->architecture, NULL)
                : MISSING;
    Tally tally = {0};
    bool ok = (measuring.nominal || fail_memory(err)) && measure_waves(&measuring, &selection, err);
    for (size_t next = 0; ok && next < trace->manifest.other_simd.count;)
        ok = measure_neighbour(&measuring, &next, &(Reading){table->context, &trace->capture->window, &tally, err});
    if (ok)
        capture_report(trace->capture, trace->domain, PASS_OTHER_SIMD, 0, &tally);
    tally_clear(&tally);
    for (int i = 0; i <= ANY_CLASS; i++)
        vec_free(&measuring.busy[i]);
    free(measuring.nominal);
    return ok;
}

Table *query_activity(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &ACTIVITY_LAYOUT, add_activity, err);
}
