/* capture:samples(), and the Profile of those. */
#include "base/name_filter.h"
#include "query/source_frames.h"
#include "query/stacks.h"
#include "source/host_runs.h"
#include "source/pc_samples.h"

typedef struct {
    CodeRow code;
    const Text *kind, *reason, *domain, *file;
    int64_t samples, issued, stalled;
} SampleRow;

#define OF_CODE(name, type, member) FIELD_AS(name, type, SampleRow, code.member)

static const Field FIELDS[] = {
    OF_CODE("text", TEXT, text),
    TOTAL(SampleRow, samples),
    TOTAL(SampleRow, issued),
    TOTAL(SampleRow, stalled),
    FIELD(TEXT, SampleRow, reason),
    FIELD(TEXT, SampleRow, kind),
    OF_CODE("source", TEXT, source),
    OF_CODE("function", TEXT, function_name),
    OF_CODE("opcode", TEXT, opcode),
    CATEGORY_AS("class", SampleRow, code.class_name, CLASSES),
    OF_CODE("code_object", INTEGER, code_object),
    OF_CODE("address", INTEGER, address),
    OF_CODE("line", INTEGER, line),
    FIELD(TEXT, SampleRow, domain),
    FIELD(TEXT, SampleRow, file),
};

typedef struct {
    Capture *capture;
    VEC(SampleRow) rows;
    Tally tally;
    bool is_partial;
} Gathering;

/* Samples that do not say where they were taken pass no filter on places. */
static bool add_row(Gathering *gathering, SampleRow row, const SampleSite *site, int64_t count) {
    const Filter *filter = &gathering->capture->filter;
    bool is_stochastic = site->kind == SAMPLES_STOCHASTIC;
    if (count <= 0 || !name_filter_passes(filter->kernel, row.code.function_name, NULL, NULL) ||
        !conditions_allow(filter->places, "se", integer_cell(site->se)) ||
        !conditions_allow(filter->places, "cu", integer_cell(site->cu)) ||
        !conditions_allow(filter->places, "simd", integer_cell(site->simd)) ||
        conditions_mention(filter->places, "slot") || conditions_mention(filter->places, "dispatch"))
        return true;
    row.kind = intern_string(gathering->capture->context, SAMPLE_KIND_NAMES[site->kind]);
    row.reason = site->reason;
    row.samples = count;
    row.issued = !is_stochastic ? MISSING : site->reason ? 0 : count;
    row.stalled = !is_stochastic ? MISSING : site->reason ? count : 0;
    return row.kind && vec_push(&gathering->rows, row);
}

/* A trace can say host-trap of samples that have reasons, which only stochastic ones do. */
static bool add_folder(Gathering *gathering, const Trace *trace) {
    const Code *code = &trace->code;
    SampleSite site = SAMPLE_SITE(trace->index.has.stochastic_samples ? SAMPLES_STOCHASTIC : SAMPLES_HOST_TRAP);
    for (size_t i = 0; i < code->samples.count; i++)
        for (int reason = 0; reason < STALL_REASON_COUNT; reason++)
            site.kind = code->samples.items[i].reasons[reason] ? SAMPLES_STOCHASTIC : site.kind;
    bool ok = true, has_reasons = site.kind == SAMPLES_STOCHASTIC;
    for (const RowSamples *own = code->samples.items; ok && own && own < code->samples.items + code->samples.count;
         own++) {
        SampleRow row = {.code = code->rows.items[own->row], .domain = trace->domain->name};
        int64_t unexplained = own->stalled;
        site.reason = NULL;
        ok = add_row(gathering, row, &site, own->issued + (has_reasons ? 0 : own->stalled));
        for (int reason = STALL_REASON_COUNT - 1; ok && has_reasons && reason >= 0; reason--) {
            int64_t count = reason ? min_i64(own->reasons[reason], unexplained) : unexplained;
            unexplained -= count;
            ok = (site.reason = intern_string(trace_context(trace), STALL_REASON_NAMES[reason])) &&
                 add_row(gathering, row, &site, count);
        }
    }
    return ok;
}

/* The folder and prefix of one of rocprofv3's files, as one text; NULL for a file that was renamed. */
static const Text *stem_of(Context *context, const SideFile *file) {
    size_t length;
    return kind_by_name(file->real_path, &length) ? intern(context, file->real_path, length) : NULL;
}

/* Maps dispatch ids to kernels, from the host-side trace of the same run. */
static bool name_dispatches(Capture *capture, const SideFile *file, IntMap *kernels, sqtt_error *err) {
    const Text *stem = stem_of(capture->context, file);
    bool ok = capture_list_runs(capture, err);
    for (size_t i = 0; ok && stem && i < capture->runs.count; i++) {
        if (stem_of(capture->context, capture->runs.items[i]->files.items[0]) != stem)
            continue;
        LoadedRun *run = capture_load_run(capture, capture->runs.items[i], err);
        ok = run != NULL;
        for (size_t k = 0; ok && k < run->trace.commands.count; k++) {
            const Command *command = &run->trace.commands.items[k];
            ok = command->dispatch == MISSING ||
                 intmap_put_pointer(kernels, (uint64_t)command->dispatch, command->name) || fail_memory(err);
        }
        run_release(run);
    }
    return ok;
}

/* An opcode's class is the same on every GPU. */
static bool classify(Context *context, CodeRow *row) {
    Chars opcode = opcode_of(row->text->bytes);
    row->opcode = intern_chars(context, opcode);
    row->class_name = intern_string(context, CLASS_NAMES[class_of_opcode(opcode)]);
    return row->opcode && row->class_name;
}

/* rocprofv3 can write one run's samples twice. `taken` has the runs and kinds that results.json gave already. */
static bool add_file(Gathering *gathering, const SideFile *file, IntMap *taken, sqtt_error *err) {
    Capture *capture = gathering->capture;
    PcSamples samples = {0};
    IntMap kernels = {0};
    const Text *stem = stem_of(capture->context, file), *path = intern_string(capture->context, file->path);
    Reading reading = reading_with(&capture->inputs->decoding, &gathering->tally, err);
    bool ok = pc_samples_read(&samples, file, &reading);
    if (!ok)
        ok = gathering->is_partial = reading_tolerates(&reading);
    ok = ok && (!samples.counts.count || name_dispatches(capture, file, &kernels, err));
    for (size_t i = 0; ok && i < samples.counts.count; i++) {
        const SampleSite *site = &samples.counts.items[i].site;
        uint64_t key = stem ? (uint64_t)stem->id * SAMPLE_KIND_COUNT + (uint64_t)site->kind : 0;
        if (file->kind != FILE_RESULTS && intmap_get(taken, key))
            continue;
        SampleRow row = {.code = {.text = site->text,
                                  .source = site->source,
                                  .line = MISSING,
                                  .code_object = site->code_object,
                                  .address = site->address,
                                  .function_name = intmap_get_pointer(&kernels, (uint64_t)site->dispatch)},
                         .file = path};
        ok = (path && (!site->text || classify(capture->context, &row.code)) &&
              (file->kind != FILE_RESULTS || !stem || intmap_put(taken, key, 1)) &&
              add_row(gathering, row, site, samples.counts.items[i].count)) ||
             fail_memory(err);
    }
    intmap_free(&kernels);
    pc_samples_free(&samples);
    return ok;
}

static bool gather(Gathering *gathering, sqtt_error *err) {
    static const FileKind order[] = {FILE_RESULTS, FILE_PC_SAMPLES};
    Capture *capture = gathering->capture;
    Cursor cursor = {.capture = capture, .filter = &capture->filter};
    Step step = capture->domains.count ? STEP_MORE : STEP_END;
    while (step == STEP_MORE && (step = cursor_next_domain(&cursor, err)) == STEP_MORE)
        if (!add_folder(gathering, cursor.trace))
            step = step_out_of_memory(err);
    cursor_close(&cursor);
    IntMap taken = {0};
    bool ok = step == STEP_END,
         takes_files = !capture->is_sharded && (!capture->is_by_domain || !capture->domains.count);
    for (size_t pass = 0; takes_files && pass < COUNT_OF(order); pass++)
        for (size_t i = 0; ok && i < capture->found->files.count; i++)
            ok = capture->found->files.items[i].kind != order[pass] ||
                 add_file(gathering, &capture->found->files.items[i], &taken, err);
    intmap_free(&taken);
    if (ok && !capture->inputs->has_reported_samples)
        tally_move(&capture->inputs->tally, &gathering->tally);
    capture->inputs->has_reported_samples |= ok && takes_files;
    tally_clear(&gathering->tally);
    return ok;
}

static Table *query_samples(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    Gathering gathering = {.capture = capture};
    (void)options;
    Table *table = gather(&gathering, err) ? table_from_structs(capture->context, &(Layout)LAYOUT(SampleRow, FIELDS),
                                                                gathering.rows.items, gathering.rows.count, err)
                                           : NULL;
    if (table && gathering.is_partial)
        table_note_gaps(table, LACKS_ROWS | LACKS_TERMS);
    vec_free(&gathering.rows);
    return table;
}

const Query QUERY_SAMPLES = {"samples", query_samples, NO_OPTIONS};

static bool add_stack(Profile *profile, SourceFrames *frames, const SampleRow *row, bool isa) {
    const CodeRow *code = &row->code;
    uint32_t node =
        kernel_node(profile, code->code_object,
                    code->function_name ? code->function_name : intern_string(profile->context, "[unknown kernel]"));
    if (!source_frames_split(frames, profile->context, code->source))
        return false;
    for (size_t i = frames->chain.count; i--;)
        node = profile_child(profile, node, frames->chain.items[i]);
    if (isa || !code->source)
        node = profile_child(profile, node, code->text ? code->text : intern_string(profile->context, "[undecoded]"));
    if (node != NO_NODE)
        node_add(&profile->nodes.items[node], row->samples, MISSING, MISSING);
    return node != NO_NODE;
}

static bool add_stacks(Profile *profile, SourceFrames *frames, const Gathering *gathering, const StackOptions *options,
                       sqtt_error *err) {
    const Text *kind = options->sample_kind ? intern_string(profile->context, SAMPLE_KIND_NAMES[options->sample_kind])
                       : gathering->rows.count ? gathering->rows.items[0].kind
                                               : NULL;
    for (size_t i = 0; i < gathering->rows.count; i++) {
        const SampleRow *row = &gathering->rows.items[i];
        if (row->kind != kind && !options->sample_kind) {
            give_reason(options, "mixed-samples");
            return fail(
                err, SQTT_ERROR_ARGUMENT,
                "there are both host-trap and stochastic samples, which cannot be added up; choose a sample kind");
        }
        if (row->kind == kind && !add_stack(profile, frames, row, options->isa))
            return fail_memory(err);
    }
    profile->partial = gathering->is_partial;
    return ((profile->unit = intern_string(profile->context, "samples")) || fail_memory(err)) &&
           (profile_has_weight(profile) ||
            profile_add_note(profile,
                             intern_format(profile->context,
                                           "no %s%sPC sample is among the inputs and passes the filters; rocprofv3 "
                                           "--pc-sampling-beta-enabled --pc-sampling-method host_trap collects them",
                                           SAMPLE_KIND_NAMES[options->sample_kind], options->sample_kind ? " " : ""),
                             err));
}

Profile *sample_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    Gathering gathering = {.capture = capture};
    SourceFrames frames = {0};
    Profile *whole = profile_new(capture->context, err);
    Profile *profile = whole && gather(&gathering, err) && add_stacks(whole, &frames, &gathering, options, err)
                           ? source_frames_shorten(&frames, whole, err)
                           : NULL;
    profile_free(whole);
    source_frames_free(&frames);
    vec_free(&gathering.rows);
    return profile;
}
