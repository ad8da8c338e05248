#include "trace/wave_stream.h"

#include "trace/decoded_wave.h"

/* Each thread holds a whole wave, so very long waves get fewer threads. */
enum { LARGE_WAVE_BYTES = 8 << 20, DECODING_BYTES = 96 << 20 };

/* Later jobs reuse the arrays. */
typedef struct JobResult {
    VEC(DecodedWave) waves; /* at least as many as the job has, unless memory ran out */
    VEC(StoredWave) stored; /* likewise, if the job stores them itself */
    size_t count;
    IntMap link_numbers;
} JobResult;

static void free_job(void *result) {
    JobResult *job = result;
    for (size_t i = 0; i < job->waves.count; i++) {
        vec_free(&job->waves.items[i].instructions);
        vec_free(&job->waves.items[i].links);
    }
    vec_free(&job->waves);
    vec_free(&job->stored);
    intmap_free(&job->link_numbers);
}

static void empty_wave(DecodedWave *wave) {
    wave->facts = (WaveFacts){.begin = MISSING, .end = MISSING, .cu = MISSING};
    wave->instructions.count = wave->links.count = 0;
    wave->has_links = wave->has_failed = false;
}

/* A wave for which there is no room is decoded again when it is next needed. */
static StoredWave put_in_store(const Trace *trace, const DecodedWave *decoded) {
    StoredWave stored = {.facts = decoded->facts, .has_links = decoded->has_links, .is_damaged = decoded->has_failed};
    if (!decoded->has_failed)
        store_put(&trace->domain->decoding->store, contents_of_wave(decoded), &stored);
    return stored;
}

static void run_job(const void *shared, size_t number, void *result, void *scratch) {
    const WaveStream *stream = shared;
    const Trace *trace = stream->trace;
    JobResult *job = result;
    size_t first = stream->job_starts.items[number];
    job->count = stream->job_starts.items[number + 1] - first;
    while (job->waves.count < job->count)
        if (!vec_reserve(&job->stored, job->count) || !vec_push(&job->waves, (DecodedWave){0}))
            return;
    for (size_t i = 0; i < job->count; i++)
        empty_wave(&job->waves.items[i]);
    WaveJob request = {&trace->code, stream->links, stream->undecoded.items + first, job->waves.items, job->count};
    trace->source->functions->decode_waves(trace->source, &request, scratch);
    for (DecodedWave *wave = job->waves.items; wave < job->waves.items + job->count; wave++) {
        if (wave->has_failed)
            continue;
        wave_add_up(wave, trace);
        if (wave->links.count && !wave_merge_links(&wave->links, &job->link_numbers))
            wave->has_failed = !fail_memory(&wave->error);
    }
    for (size_t i = 0; stream->jobs_store && i < job->count; i++)
        job->stored.items[i] = put_in_store(trace, &job->waves.items[i]);
}

static bool is_in_store(const WaveStream *stream, WaveId id) {
    const StoredWave *stored = stream->trace->domain->stored;
    return stored &&
           (stored[id].is_damaged || (stored[id].is_stored && (stored[id].has_links || stream->links != LINKS_NEEDED)));
}

static bool list_waves(WaveStream *stream, const WaveList *waves) {
    for (size_t i = 0; i < waves->count; i++) {
        Wave *wave = waves->items[i];
        stream->lacks_some |= !wave->is_traced;
        if (wave->is_traced && (!vec_push(&stream->waves, wave) ||
                                (!is_in_store(stream, wave->id) && !vec_push(&stream->undecoded, wave->id))))
            return false;
    }
    return true;
}

static bool start_jobs(WaveStream *stream) {
    const TraceSource *source = stream->trace->source;
    const SourceFunctions *functions = source->functions;
    size_t count = stream->undecoded.count;
    for (size_t first = 0; first < count;
         first += functions->job_size(source, stream->undecoded.items + first, count - first))
        if (!vec_push(&stream->job_starts, first))
            return false;
    int64_t largest = 1;
    for (size_t i = 0; i < count; i++)
        largest = max_i64(largest, stream->trace->index.waves.items[stream->undecoded.items[i]].bytes);
    PrefetchPlan plan = {stream->job_starts.count,
                         sizeof(JobResult),
                         stream,
                         run_job,
                         free_job,
                         functions->scratch_size,
                         functions->free_scratch,
                         .has_large_results = largest > LARGE_WAVE_BYTES};
    int threads = (int)min_i64(stream->trace->domain->decoding->jobs, max_i64(2, DECODING_BYTES / largest));
    threads = stream->jobs_store ? threads : (int)min_i64(threads, MOST_THREADS_FOR_A_READER);
    if (!vec_push(&stream->job_starts, count))
        return false;
    stream->prefetch = prefetch_start(&plan, threads);
    return stream->prefetch != NULL;
}

static bool may_proceed(const Trace *trace, sqtt_error *err) {
    if (trace->digest != trace->domain->stored_for)
        return fail(err, SQTT_ERROR_FORMAT, "%s: the trace changed while it was read", trace->domain->path->bytes);
    return context_proceed(trace_context(trace), err);
}

bool waves_open(WaveStream *stream, Trace *trace, const WaveList *waves, unsigned how, sqtt_error *err) {
    Decoding *decoding = trace->domain->decoding;
    *stream = (WaveStream){.trace = trace,
                           .stores = !decoding->one_pass || how & WAVES_READ_AGAIN,
                           .jobs_store = how & WAVES_ONLY_STORED,
                           .lacks_some = trace->index.is_incomplete};
    if (how & WAVES_WITH_LINKS)
        stream->links = LINKS_NEEDED;
    else if (!decoding->one_pass)
        stream->links = LINKS_IF_INTACT;
    decoding->store.readers++;
    if (!may_proceed(trace, err))
        return false;
    Domain *domain = trace->domain;
    if (stream->stores && !domain->stored && !(domain->stored = new_array(StoredWave, trace->index.waves.count)))
        return fail_memory(err);
    if (!list_waves(stream, waves) || (stream->undecoded.count && !start_jobs(stream)))
        return fail_memory(err);
    return true;
}

static void report_faults(const Trace *trace, WaveId id, const WaveFacts *facts) {
    const struct {
        Diagnostic kind;
        Faults faults;
    } all[] = {{DIAGNOSTIC_UNMATCHED_INSTRUCTION, facts->unmatched},
               {DIAGNOSTIC_UNKNOWN_LINE, facts->unknown_line},
               {DIAGNOSTIC_STALL_ABOVE_DURATION, facts->stall_above_duration},
               {DIAGNOSTIC_UNCERTAIN_MATCH, facts->slips}};
    if (!(facts->unmatched.count | facts->unknown_line.count | facts->stall_above_duration.count | facts->slips.count))
        return;
    Tally tally = {0};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i].faults.count)
            tally_add_many(&tally, all[i].kind, all[i].faults.count, "%s: at cycle %lld",
                           trace_describe(trace, PART_WAVE, id).text, (long long)all[i].faults.first_time);
    domain_report(trace->domain, PASS_WAVE, id, &tally);
}

static bool tolerate_damage(const Trace *trace, WaveId id, const DecodedWave *decoded, sqtt_error *err) {
    Tally tally = {0};
    Reading reading = trace_reading(trace, &tally, err);
    *err = decoded->error;
    if (!reading_tolerates(&reading))
        return false;
    domain_report(trace->domain, PASS_WAVE, id, &tally);
    return true;
}

static void keep(const WaveStream *stream, WaveId id, const DecodedWave *decoded) {
    StoredWave *stored = &stream->trace->domain->stored[id];
    /* Damage that is confined to the links must not cost other questions the instructions. */
    if (stored->is_stored || (decoded->has_failed && stream->links == LINKS_NEEDED))
        return;
    const JobResult *job = stream->job;
    *stored = stream->jobs_store ? job->stored.items[decoded - job->waves.items] : put_in_store(stream->trace, decoded);
}

static void offer(const Trace *trace, const WaveFacts *facts, WaveContents contents, TracedWave *traced) {
    traced->is_read = true;
    traced->facts = *facts;
    traced->instructions = walk_of_wave(trace, contents, facts);
    traced->links = contents.links;
    traced->link_count = contents.link_count;
}

static bool decode_again(const Trace *trace, WaveScratch *scratch, TracedWave *traced, sqtt_error *err) {
    const SourceFunctions *functions = trace->source->functions;
    DecodedWave *decoded = &scratch->decoded;
    if (!scratch->of_source && !(scratch->of_source = calloc(1, functions->scratch_size + 1)))
        return fail_memory(err);
    scratch->free_of_source = functions->free_scratch;
    empty_wave(decoded);
    WaveJob job = {&trace->code, LINKS_UNWANTED, &traced->wave->id, decoded, 1};
    functions->decode_waves(trace->source, &job, scratch->of_source);
    if (decoded->has_failed) {
        *err = decoded->error;
        return trace->domain->decoding->keep_going && is_damage(err);
    }
    wave_add_up(decoded, trace);
    offer(trace, &decoded->facts, contents_of_wave(decoded), traced);
    return true;
}

bool read_wave(const Trace *trace, Wave *wave, WaveScratch *scratch, TracedWave *traced, sqtt_error *err) {
    const StoredWave *stored = trace->domain->stored ? &trace->domain->stored[wave->id] : NULL;
    WaveContents contents;
    *traced = (TracedWave){.wave = wave};
    if (!may_proceed(trace, err))
        return false;
    if (!wave->is_traced || (stored && stored->is_damaged))
        return true;
    if (!stored || !stored->is_stored)
        return decode_again(trace, scratch, traced, err);
    if (!store_get(stored, &scratch->bytes, &contents, err))
        return false;
    offer(trace, &stored->facts, contents, traced);
    return true;
}

void wave_scratch_free(void *own) {
    WaveScratch *scratch = own;
    buffer_free(&scratch->bytes);
    vec_free(&scratch->decoded.instructions);
    vec_free(&scratch->decoded.links);
    if (scratch->free_of_source)
        scratch->free_of_source(scratch->of_source);
    free(scratch->of_source);
    scratch->of_source = NULL;
    scratch->free_of_source = NULL;
}

bool wave_lacks_instructions(const Trace *trace, const Wave *wave) {
    const StoredWave *stored = trace->domain->stored ? &trace->domain->stored[wave->id] : NULL;
    return trace->index.is_incomplete || !wave->is_traced ||
           (stored && (stored->is_damaged || stored->facts.slips.count));
}

bool waves_read(const Trace *trace, const WaveList *waves, WaveScratch *scratch, WaveTaker *take, void *data,
                sqtt_error *err) {
    for (size_t i = 0; i < waves->count; i++) {
        TracedWave traced;
        if (!read_wave(trace, waves->items[i], scratch, &traced, err))
            return false;
        if (traced.wave->is_traced && !take(data, &traced))
            return fail_memory(err);
    }
    return true;
}

static bool take_decoded(WaveStream *stream, TracedWave *traced, sqtt_error *err) {
    if (!stream->job || stream->next_in_job == stream->job->count) {
        stream->job = prefetch_next(stream->prefetch);
        stream->next_in_job = 0;
    }
    if (stream->job->waves.count < stream->job->count)
        return fail_memory(err);
    const DecodedWave *decoded = &stream->job->waves.items[stream->next_in_job++];
    WaveId id = stream->undecoded.items[stream->next_undecoded++];
    if (decoded->has_failed && !tolerate_damage(stream->trace, id, decoded, err))
        return false;
    if (!decoded->has_failed) {
        report_faults(stream->trace, id, &decoded->facts);
        offer(stream->trace, &decoded->facts, contents_of_wave(decoded), traced);
    }
    if (stream->stores)
        keep(stream, id, decoded);
    domain_progress(stream->trace->domain, decoded->bytes);
    return true;
}

static bool take_stored(WaveStream *stream, TracedWave *traced, sqtt_error *err) {
    domain_progress(stream->trace->domain, 0);
    return read_wave(stream->trace, traced->wave, &stream->scratch, traced, err);
}

Step waves_next(WaveStream *stream, TracedWave *traced, sqtt_error *err) {
    if (!may_proceed(stream->trace, err))
        return STEP_FAILED;
    if (stream->next_wave == stream->waves.count)
        return STEP_END;
    *traced = (TracedWave){.wave = stream->waves.items[stream->next_wave++]};
    bool is_undecoded = stream->next_undecoded < stream->undecoded.count &&
                        stream->undecoded.items[stream->next_undecoded] == traced->wave->id;
    if (!(is_undecoded ? take_decoded(stream, traced, err) : take_stored(stream, traced, err)))
        return STEP_FAILED;
    stream->lacks_some |= !traced->is_read || traced->facts.slips.count;
    return STEP_MORE;
}

void waves_close(WaveStream *stream) {
    prefetch_stop(stream->prefetch);
    if (stream->trace)
        stream->trace->domain->decoding->store.readers--;
    vec_free(&stream->waves);
    vec_free(&stream->undecoded);
    vec_free(&stream->job_starts);
    wave_scratch_free(&stream->scratch);
    *stream = (WaveStream){0};
}

bool waves_visit(Trace *trace, const WaveList *waves, unsigned how, WaveTaker *take, void *data, bool *lacks_some,
                 sqtt_error *err) {
    WaveStream stream;
    Step step = waves_open(&stream, trace, waves, how, err) ? STEP_MORE : STEP_FAILED;
    for (TracedWave traced; step == STEP_MORE && (step = waves_next(&stream, &traced, err)) == STEP_MORE;)
        if (!take(data, &traced))
            step = step_out_of_memory(err);
    *lacks_some |= stream.lacks_some;
    waves_close(&stream);
    return step == STEP_END;
}

bool waves_store(Trace *trace, const WaveList *waves, bool *lacks_some, sqtt_error *err) {
    WaveStream stream;
    bool ok = waves_open(&stream, trace, waves, WAVES_READ_AGAIN | WAVES_ONLY_STORED, err);
    while (ok && stream.next_undecoded < stream.undecoded.count)
        ok = may_proceed(trace, err) && take_decoded(&stream, &(TracedWave){0}, err);
    waves_close(&stream);
    *lacks_some |= trace->index.is_incomplete;
    for (size_t i = 0; i < waves->count; i++)
        *lacks_some |= wave_lacks_instructions(trace, waves->items[i]);
    return ok;
}
