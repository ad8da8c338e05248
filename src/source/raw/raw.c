#include "source/raw/raw.h"

#include <stdio.h>

#include "source/folder/attachments.h"
#include "source/raw/raw_code.h"
#include "source/raw/raw_index.h"

/* Short waves share a job, since handing one over costs as much as matching some hundred rows. */
enum { JOB_ROWS = 32 << 10, WAVE_OVERHEAD_ROWS = 128 };

static RawSource *self_of(const TraceSource *source) {
    return (RawSource *)source;
}

static const RawWave *wave_with_id(const RawSource *self, WaveId id) {
    WavePlace place = self->waves.items[id];
    return &self->engines.items[place.engine].decoded->waves.items[place.wave];
}

static const UsedEngine *engine_at(const RawSource *self, int se) {
    const UsedEngine *engine = self->engines.items;
    while (engine->file->se != se)
        engine++;
    return engine;
}

/* Only a question about instructions misses their code. */
static bool complete_text(TraceSource *source, Code *code, const Reading *reading) {
    report_absent_code(self_of(source), reading->tally);
    return code_listing_complete(&self_of(source)->listing, code, &self_of(source)->cache->objdump, reading);
}

static bool find_symbol(const TraceSource *source, int64_t code_object, int64_t address, const Text **symbol,
                        const Reading *reading) {
    *symbol = NULL;
    return object_files_find_symbol(&self_of(source)->used_objects, code_object, address, symbol, reading->err);
}

static bool peek_wave(const TraceSource *source, WaveId id, WaveFacts *facts, const Reading *reading) {
    const RawWave *wave = wave_with_id(self_of(source), id);
    (void)reading;
    *facts = (WaveFacts){.begin = wave->begin, .end = wave->end, .cu = place_cu(wave->place)};
    return true;
}

static size_t job_size(const TraceSource *source, const WaveId *ids, size_t count) {
    size_t taken = 0;
    for (size_t rows = 0; taken < count && rows < JOB_ROWS; taken++)
        rows += wave_with_id(self_of(source), ids[taken])->row_count + WAVE_OVERHEAD_ROWS;
    return taken;
}

/* Matches the engine's waves before `wave`, until every barrier wait is marked, and gives the marks that they leave.
 * So a wave comes out the same whichever others are asked for. */
static bool recall_marks(RawSource *self, UsedEngine *engine, size_t wave, DecodedWave *spare, MatchScratch *scratch) {
    size_t count = self->program.barrier_waits;
    uint8_t *marks = scratch->marks.items;
    Matcher matcher = matcher_of(engine, &self->program);
    engine->marks = engine->marks ? engine->marks : new_array(uint8_t, count + 1);
    engine->marked_by = engine->marked_by ? engine->marked_by : new_array(size_t, count + 1);
    if (!engine->marks || !engine->marked_by)
        return fail_memory(&spare->error);
    for (; engine->surveyed < wave && engine->marked < count; engine->surveyed++) {
        memcpy(marks, engine->marks, count + 1);
        match_wave(&matcher, &engine->decoded->waves.items[engine->surveyed], spare, scratch);
        if (spare->has_failed)
            return false;
        for (size_t i = 1; i <= count; i++) {
            engine->marked += marks[i] != engine->marks[i];
            engine->marked_by[i] = marks[i] != engine->marks[i] ? engine->surveyed : engine->marked_by[i];
            engine->marks[i] = marks[i];
        }
    }
    for (size_t i = 1; i <= count; i++)
        marks[i] = engine->marked_by[i] < wave ? engine->marks[i] : UNMARKED;
    return true;
}

static void decode_wave(RawSource *self, WavePlace place, DecodedWave *decoded, MatchScratch *scratch) {
    UsedEngine *engine = &self->engines.items[place.engine];
    bool ok = clear_marks(scratch, &self->program) || fail_memory(&decoded->error);
    if (ok && engine->decoded->has_mute_barriers && self->program.barrier_waits) {
        pthread_mutex_lock(&self->survey_lock);
        ok = recall_marks(self, engine, place.wave, decoded, scratch);
        pthread_mutex_unlock(&self->survey_lock);
    }
    Matcher matcher = matcher_of(engine, &self->program);
    decoded->has_failed = !ok;
    if (ok)
        match_wave(&matcher, &engine->decoded->waves.items[place.wave], decoded, scratch);
}

static void decode_waves(const TraceSource *source, const WaveJob *job, void *scratch) {
    for (size_t i = 0; i < job->count; i++)
        decode_wave(self_of(source), self_of(source)->waves.items[job->ids[i]], &job->waves[i], scratch);
}

typedef struct {
    const RawSource *self;
    const UsedEngine *engine;
    size_t next;
    Buffer piece;
} PieceReader;

static RecordReader *open_records(const TraceSource *source, int se, bool keep_going, sqtt_error *err) {
    PieceReader *reader = new_zeroed(PieceReader);
    (void)keep_going;
    if (reader)
        *reader = (PieceReader){self_of(source), .engine = engine_at(self_of(source), se)};
    else
        fail_memory(err);
    return (RecordReader *)reader;
}

static Step next_records(RecordReader *records, RecordRun *run, Tally *tally, sqtt_error *err) {
    PieceReader *reader = (PieceReader *)records;
    const Pieces *pieces = &reader->engine->decoded->records;
    (void)tally;
    if (reader->next == pieces->count)
        return STEP_END;
    Spooled piece = pieces->items[reader->next++];
    *run = (RecordRun){spooled_bytes(piece, &reader->piece, err), piece.size / sizeof(Record),
                       (size_t)(reader->engine - reader->self->engines.items), 0};
    return run->records ? STEP_MORE : STEP_FAILED;
}

static void close_records(RecordReader *records) {
    if (records)
        buffer_free(&((PieceReader *)records)->piece);
    free(records);
}

/* Appends them to an array of `item_size`, which is a VEC's. */
static bool read_pieces(const Pieces *pieces, void *items_address, size_t *count, size_t *capacity, size_t item_size,
                        sqtt_error *err) {
    Buffer scratch = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < pieces->count; i++) {
        Spooled piece = pieces->items[i];
        const void *bytes = spooled_bytes(piece, &scratch, err);
        size_t needed = *count + piece.size / item_size;
        ok = bytes && (needed <= *capacity || vec_grow(items_address, capacity, needed, item_size) || fail_memory(err));
        if (ok) {
            memcpy(*(char **)items_address + *count * item_size, bytes, piece.size);
            *count = needed;
        }
    }
    buffer_free(&scratch);
    return ok;
}

#define READ_PIECES(pieces, vec, err) \
    read_pieces(pieces, (void *)&(vec)->items, &(vec)->count, &(vec)->capacity, sizeof *(vec)->items, err)

static bool read_counters(const TraceSource *source, CounterSamples *samples, bool *is_partial,
                          const Reading *reading) {
    const RawSource *self = self_of(source);
    *is_partial |= self->lacks_engines;
    for (size_t i = 0; i < self->engines.count; i++) {
        *is_partial |= engine_is_damaged(self->engines.items[i].decoded);
        if (!READ_PIECES(&self->engines.items[i].decoded->counters, samples, reading->err))
            return false;
    }
    return true;
}

static bool read_other_simd(const TraceSource *source, int se, NeighbourIssues *issues, int64_t *cu, bool *is_partial,
                            const Reading *reading) {
    const RawEngine *engine = engine_at(self_of(source), se)->decoded;
    *cu = engine->traced_cu;
    *is_partial |= engine_is_damaged(engine);
    return READ_PIECES(&engine->other_simd, issues, reading->err);
}

static bool read_snapshots(const TraceSource *source, SnapshotTaker *take, void *data, const Reading *outside) {
    const FoundFolder *folder = self_of(source)->folder;
    const Reading reading = reading_in(outside, folder->mount);
    return !folder->decoded ||
           folder_read_snapshots(&(FoundFolder){.path = folder->decoded, .mount = folder->mount}, take, data, &reading);
}

static Description describe(const TraceSource *source, TracePart part, size_t number) {
    const RawSource *self = self_of(source);
    Description description;
    const char *path = self->cache->found->raw_files.items[self->folder->first_raw].path;
    if (part == PART_WAVE) {
        Place place = wave_with_id(self, (WaveId)number)->place;
        snprintf(description.text, sizeof description.text, "%s: SIMD%d/W%d",
                 self->engines.items[self->waves.items[number].engine].file->path, place_simd(place),
                 place_slot(place));
        return description;
    }
    path = part == PART_RECORDS ? self->engines.items[number].file->path : path;
    snprintf(description.text, sizeof description.text, "%s", part == PART_CODE ? self->code_origin.string : path);
    return description;
}

static void free_source(TraceSource *source) {
    RawSource *self = self_of(source);
    for (size_t i = 0; i < self->engines.count; i++) {
        free(self->engines.items[i].locations);
        free(self->engines.items[i].marks);
        free(self->engines.items[i].marked_by);
    }
    object_files_unload(&self->used_objects);
    code_listing_free(&self->listing);
    program_free(&self->program);
    vec_free(&self->engines);
    vec_free(&self->waves);
    vec_free(&self->process_objects);
    vec_free(&self->used_files);
    self->cache->decoding->store.readers--;
    free(self);
}

TraceSource *raw_source_new(const FoundFolder *folder, RawCache *cache) {
    static const SourceFunctions functions = {
        .index = raw_index,
        .read_code = raw_read_code,
        .complete_text = complete_text,
        .find_symbol = find_symbol,
        .peek_wave = peek_wave,
        .job_size = job_size,
        .decode_waves = decode_waves,
        .scratch_size = sizeof(MatchScratch),
        .free_scratch = match_scratch_free,
        .open_records = open_records,
        .next_records = next_records,
        .close_records = close_records,
        .read_counters = read_counters,
        .read_other_simd = read_other_simd,
        .read_snapshots = read_snapshots,
        .describe = describe,
        .free = free_source,
    };
    RawSource *self = new_zeroed(RawSource);
    if (!self)
        return NULL;
    self->base.functions = &functions;
    self->folder = folder;
    self->cache = cache;
    cache->decoding->store.readers++;
    return &self->base;
}
