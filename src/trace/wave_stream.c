#include "trace/wave_stream.h"

#include <unistd.h>

#include "base/files.h"

/* Small files share a job, since handing one over costs as much as reading a few kilobytes. */
enum { JOB_BYTES = 512 << 10, FILE_OVERHEAD_BYTES = 8 << 10 };

typedef struct {
    WaveFacts facts;
    size_t first, count; /* of its instructions, or of its links */
    sqtt_error *error;   /* or NULL */
} WaveOutcome;

typedef struct WaveJob {
    VEC(WaveOutcome) outcomes; /* fewer than the job's waves if memory ran out */
    Instructions instructions;
    WaitLinks links;
    size_t wave_count;
} WaveJob;

static void forget_outcomes(WaveJob *job) {
    while (job->outcomes.count)
        free(job->outcomes.items[--job->outcomes.count].error);
}

static void free_job(void *result) {
    WaveJob *job = result;
    forget_outcomes(job);
    vec_free(&job->outcomes);
    vec_free(&job->instructions);
    vec_free(&job->links);
}

static void run_job(const void *shared, size_t number, void *result, void *window) {
    const WaveStream *stream = shared;
    WaveJob *job = result;
    size_t first = stream->job_starts.items[number];
    forget_outcomes(job);
    job->instructions.count = job->links.count = 0;
    job->wave_count = stream->job_starts.items[number + 1] - first;
    for (size_t i = 0; i < job->wave_count && vec_reserve(&job->outcomes, i + 1); i++) {
        const Wave *wave = stream->waves.items[first + i];
        WaveRequest request = {&stream->trace->code, wave->start,
                               stream->detail == WITH_INSTRUCTIONS ? &job->instructions : NULL,
                               stream->detail == WITH_LINKS ? &job->links : NULL};
        WaveOutcome outcome = {.first = job->instructions.count + job->links.count};
        KnownFile file;
        sqtt_error error;
        if (known_file(&file, stream->trace->domain->path->bytes, stream->folder, wave->file->name, wave->file->size,
                       &error) &&
            wave_file_read(&file, &request, &outcome.facts, window, &error))
            outcome.count = job->instructions.count + job->links.count - outcome.first;
        else if ((outcome.error = malloc(sizeof error)))
            *outcome.error = error;
        else
            return;
        job->outcomes.items[job->outcomes.count++] = outcome;
    }
}

static const KeptWave *kept_wave(const Trace *trace, const Wave *wave) {
    return wave_cache_find(&trace->wave_cache, &trace->manifest.waves, wave->file);
}

static bool plan_jobs(WaveStream *stream) {
    Trace *trace = stream->trace;
    size_t kept = 0;
    while (stream->detail != WITH_LINKS && kept < stream->waves.count && kept_wave(trace, stream->waves.items[kept]))
        kept++;
    if (kept == stream->waves.count)
        return true;
    if (stream->detail == WITH_INSTRUCTIONS)
        wave_cache_consider(&trace->wave_cache, &trace->manifest.waves, stream->waves.count);
    stream->folder = open_folder(trace->domain->path->bytes, &(sqtt_error){0});
    int64_t bytes = JOB_BYTES;
    for (size_t i = 0; i < stream->waves.count; i++) {
        if (bytes >= JOB_BYTES && !vec_push(&stream->job_starts, i))
            return false;
        bytes = (bytes >= JOB_BYTES ? 0 : bytes) + stream->waves.items[i]->file->size + FILE_OVERHEAD_BYTES;
    }
    PrefetchPlan plan = {stream->job_starts.count, sizeof(WaveJob), stream, run_job, free_job, WINDOW_SCRATCH};
    return vec_push(&stream->job_starts, stream->waves.count) &&
           (stream->prefetch = prefetch_start(&plan, stream->trace->capture->options.jobs));
}

bool waves_open(WaveStream *stream, Trace *trace, const Selection *selection, WaveDetail detail, sqtt_error *err) {
    *stream = (WaveStream){.trace = trace, .detail = detail, .folder = -1};
    return selection_list_traced(selection, trace, &stream->waves, &stream->lacks_some, err) &&
           (plan_jobs(stream) || fail_memory(err));
}

bool waves_open_list(WaveStream *stream, Trace *trace, WaveList waves, WaveDetail detail, sqtt_error *err) {
    *stream = (WaveStream){.trace = trace, .waves = waves, .detail = detail, .folder = -1};
    return plan_jobs(stream) || fail_memory(err);
}

static void note_faults(Tally *tally, Diagnostic kind, Faults faults, const Trace *trace, const Wave *wave) {
    if (faults.count)
        tally_add_many(tally, kind, faults.count, "%s/%s: at cycle %lld", trace->domain->path->bytes, wave->file->name,
                       (long long)faults.first_time);
}

static bool accept(WaveStream *stream, const Wave *wave, const WaveOutcome *outcome, sqtt_error *err) {
    Trace *trace = stream->trace;
    Tally tally = {0};
    if (!outcome->error) {
        note_faults(&tally, DIAGNOSTIC_UNMATCHED_INSTRUCTION, outcome->facts.unmatched, trace, wave);
        note_faults(&tally, DIAGNOSTIC_UNKNOWN_LINE, outcome->facts.unknown_line, trace, wave);
        note_faults(&tally, DIAGNOSTIC_STALL_ABOVE_DURATION, outcome->facts.stall_above_duration, trace, wave);
    } else if (capture_tolerates(trace->capture, &tally, outcome->error)) {
        stream->lacks_some = true;
    } else {
        *err = *outcome->error;
        return false;
    }
    const WaveFacts *facts = &outcome->facts;
    if (outcome->error || facts->unmatched.count || facts->unknown_line.count || facts->stall_above_duration.count)
        capture_report(trace->capture, trace->domain, PASS_WAVE_FILE,
                       (size_t)(wave->file - trace->manifest.waves.items), &tally);
    capture_progress(trace->capture, trace->domain, wave->file->size);
    return true;
}

Step waves_next(WaveStream *stream, TracedWave *traced, sqtt_error *err) {
    if (!capture_proceed(stream->trace->capture, err))
        return STEP_FAILED;
    if (stream->next_wave == stream->waves.count)
        return STEP_END;
    if (!stream->prefetch) {
        Wave *wave = stream->waves.items[stream->next_wave++];
        const KeptWave *kept = kept_wave(stream->trace, wave);
        *traced = (TracedWave){wave, true, kept->facts, kept->instructions, .instruction_count = kept->count};
        return STEP_MORE;
    }
    if (!stream->job || stream->next_in_job == stream->job->wave_count) {
        stream->job = prefetch_next(stream->prefetch);
        stream->next_in_job = 0;
    }
    if (stream->next_in_job == stream->job->outcomes.count)
        return step_out_of_memory(err);
    const WaveOutcome *outcome = &stream->job->outcomes.items[stream->next_in_job++];
    *traced = (TracedWave){
        .wave = stream->waves.items[stream->next_wave++], .is_read = !outcome->error, .facts = outcome->facts};
    if (outcome->count && stream->detail == WITH_LINKS) {
        traced->links = stream->job->links.items + outcome->first;
        traced->link_count = outcome->count;
    } else if (outcome->count) {
        traced->instructions = stream->job->instructions.items + outcome->first;
        traced->instruction_count = outcome->count;
    }
    Trace *trace = stream->trace;
    trace->capture->cached_bytes +=
        wave_cache_offer(&trace->wave_cache, &trace->manifest.waves, traced->wave->file,
                         (KeptWave){traced->facts, traced->instructions, traced->instruction_count});
    return accept(stream, traced->wave, outcome, err) ? STEP_MORE : STEP_FAILED;
}

void waves_close(WaveStream *stream) {
    prefetch_stop(stream->prefetch);
    if (stream->trace && stream->folder >= 0)
        close(stream->folder);
    vec_free(&stream->waves);
    vec_free(&stream->job_starts);
    *stream = (WaveStream){0};
}
