/* The sum of pprof files, as one Profile. */
#include "base/files.h"
#include "model/pprof.h"
#include "query/stacks.h"

typedef struct {
    Profile *profile;
    Metric metric;
    SampleType type;   /* that is weighed */
    const char *first; /* the file that it is from */
} Sum;

/* The units that a Profile had before it was written. */
static const Text *unit_of(Context *context, SampleType type) {
    if (!strcmp(type.unit->bytes, "nanoseconds"))
        return intern_string(context, "ns");
    if (!strcmp(type.unit->bytes, "microseconds"))
        return intern_string(context, "us");
    return strcmp(type.unit->bytes, "count") != 0 ? type.unit : type.name;
}

static bool add_contents(Sum *sum, const Pprof *pprof, const char *path, sqtt_error *err) {
    int calls = pprof_find_type(pprof, "calls");
    bool are_hits = calls != NO_TYPE && !strcmp(pprof->types.items[calls].unit->bytes, "executions");
    PprofColumns columns = {sum->metric == METRIC_CYCLES ? 0 : pprof_find_type(pprof, METRIC_NAMES[sum->metric]),
                            are_hits ? NO_TYPE : calls, are_hits ? calls : NO_TYPE};
    if (columns.self == NO_TYPE && sum->metric == METRIC_HITS)
        columns.self = columns.hits;
    /* A shard may be empty, and stall is left out where there was none. */
    if (!pprof->types.count || (columns.self == NO_TYPE && sum->metric == METRIC_STALL))
        return true;
    if (columns.self == NO_TYPE)
        return fail(err, SQTT_ERROR_NO_DATA, "%s: it holds %s, and no %s", path, pprof->types.items[0].name->bytes,
                    METRIC_NAMES[sum->metric]);
    SampleType type = pprof->types.items[columns.self];
    if (sum->first && (type.name != sum->type.name || type.unit != sum->type.unit))
        return fail(err, SQTT_ERROR_FORMAT, "%s holds %s, but %s holds %s", path, type.name->bytes, sum->first,
                    sum->type.name->bytes);
    sum->type = type;
    sum->first = sum->first ? sum->first : path;
    return ((sum->profile->unit = unit_of(sum->profile->context, type)) || fail_memory(err)) &&
           pprof_add_to(pprof, columns, sum->profile, path, err);
}

static bool add_file(Sum *sum, const SideFile *file, sqtt_error *err) {
    Buffer contents = {0};
    Pprof pprof = {0};
    bool ok = file_read_unzipped(&contents, file->mount, file->source, file->path, err);
    const char *bytes = buffer_string(&contents);
    ok = ok && pprof_open(&pprof, (Chars){bytes, bytes + contents.length}, sum->profile->context, file->path, err) &&
         add_contents(sum, &pprof, file->path, err);
    pprof_free(&pprof);
    buffer_free(&contents);
    return ok;
}

Profile *pprof_stacks(Capture *capture, const StackOptions *options, sqtt_error *err) {
    Sum sum = {profile_new(capture->context, err), options->metric, .first = NULL};
    Tally tally = {0};
    Reading reading = reading_with(&capture->inputs->decoding, &tally, err);
    bool ok = sum.profile != NULL;
    for (size_t i = 0; ok && i < capture->found->files.count; i++) {
        const SideFile *file = &capture->found->files.items[i];
        if (file->kind == FILE_PPROF && !add_file(&sum, file, err))
            ok = sum.profile->partial = reading_tolerates(&reading);
    }
    if (ok && !capture->inputs->has_reported_pprof)
        tally_move(&capture->inputs->tally, &tally);
    capture->inputs->has_reported_pprof |= ok;
    tally_clear(&tally);
    const char *note = "no stack of the pprof input has any of that weight";
    return profile_if(sum.profile, ok && (profile_has_weight(sum.profile) ||
                                          profile_add_note(sum.profile, intern_string(capture->context, note), err)));
}
