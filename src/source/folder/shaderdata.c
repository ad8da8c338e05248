/* Files are cut into pieces by byte offset, so that one huge file still uses every thread and little memory.
 * A later piece guesses that its first '[' starts a row. The guess is checked against where the piece before
 * it really stopped, and the piece is read again if they differ. */
#include "source/folder/shaderdata.h"

#include "base/files.h"
#include "base/prefetch.h"
#include "format/tuples.h"

enum { DEFAULT_PIECE_SIZE = 256 * 1024 };

static const TupleShape RECORD_SHAPE = {6, {MAX_CYCLE, UINT64_MAX, MAX_CU, MAX_SIMD, MAX_SLOT, UINT32_MAX}};

typedef struct {
    const ListedFile *file;
    int64_t from, to;
} Piece;

typedef struct {
    VEC(Record) records;
    int64_t first_offset;  /* where a later piece began to read rows */
    int64_t resume_offset; /* the first row left unread; MISSING once the file is done */
    int64_t stated_count;
    bool saw_records, failed;
    sqtt_error error;
} PieceResult;

struct RecordReader {
    RecordPlan plan;
    VEC(Piece) pieces;
    size_t next_piece;
    Prefetch *prefetch;
    Window window;
    int64_t resume_offset, stated_count, seen_count; /* of the current file */
};

static void check_schema(Json *json) {
    static const char *const expected[] = {"time", "value", "cu", "simd", "wave_id", "flags"};
    cJSON *schema = json_subtree(json);
    const cJSON *name = schema ? schema->child : NULL;
    for (size_t i = 0; name && i < COUNT_OF(expected); i++, name = name->next)
        if (!cJSON_IsString(name) || strcmp(name->valuestring, expected[i]) != 0)
            json_fail(json, "records_schema does not have \"%s\" as column %zu", expected[i], i + 1);
    cJSON_Delete(schema);
}

/* False if rows are left for the next piece. */
static bool read_records(Json *json, TupleScan scan, int64_t stop_offset, PieceResult *result) {
    Tuple rows[TUPLE_BLOCK];
    scan.stop_offset = stop_offset;
    result->saw_records = true;
    for (size_t count; (count = tuples_read(json, &scan, rows));) {
        if (!vec_reserve(&result->records, result->records.count + count)) {
            json_fail_memory(json);
            break;
        }
        Record *out = result->records.items + result->records.count;
        for (size_t i = 0; i < count; i++)
            out[i] = (Record){(int64_t)rows[i][0], rows[i][1], place_of(rows[i][2], rows[i][3], rows[i][4]),
                              (uint32_t)rows[i][5]};
        result->records.count += count;
    }
    if (scan.ended || json->failed)
        return true;
    result->resume_offset = json_offset(json);
    return false;
}

static void read_members(Json *json, JsonList members, int64_t stop_offset, PieceResult *result) {
    while (json_member(json, &members)) {
        if (json_text_is(json, "records")) {
            if (!read_records(json, tuples_open(json, &RECORD_SHAPE), stop_offset, result))
                return;
        } else if (json_text_is(json, "records_schema")) {
            check_schema(json);
        } else if (json_text_is(json, "records_count")) {
            result->stated_count = (int64_t)json_unsigned(json, MAX_CYCLE);
        } else {
            json_skip(json);
        }
    }
    json_expect_end(json);
    if (!result->saw_records)
        json_fail(json, "there is no \"records\" array");
}

static void seek_row(Json *json, int64_t before) {
    while (json_fill(json, 1) && *json->at != '[' && json_offset(json) < before)
        json->at++;
}

static void read_piece(const RecordPlan *plan, Piece piece, bool guess_start, PieceResult *result, Window *window) {
    result->records.count = 0;
    result->first_offset = result->resume_offset = result->stated_count = MISSING;
    result->saw_records = false;
    KnownFile file;
    if ((result->failed =
             !known_file(&file, plan->mount, plan->folder, -1, piece.file->name, piece.file->size, &result->error)))
        return;
    Json storage, *json = &storage;
    json_open_part(json, &file, piece.from, piece.to, window, &result->error);
    if (!piece.from) {
        read_members(json, json_document(json), piece.to, result);
    } else {
        if (guess_start)
            seek_row(json, piece.to);
        if (!json->failed)
            result->first_offset = json_offset(json);
        if (read_records(json, (TupleScan){.shape = &RECORD_SHAPE}, piece.to, result))
            read_members(json, (JsonList){.started = true}, piece.to, result);
    }
    result->failed = !json_close(json);
}

static void run_job(const void *shared, size_t job, void *result, void *window) {
    const RecordReader *reader = shared;
    read_piece(&reader->plan, reader->pieces.items[job], true, result, window);
}

static void free_result(void *result) {
    vec_free(&((PieceResult *)result)->records);
}

static bool cut_into_pieces(RecordReader *reader, const ListedFile *file, int64_t piece_size) {
    int64_t count = max_i64(1, (file->size + piece_size / 2) / piece_size), size = file->size / count;
    for (int64_t i = 0; i < count; i++)
        if (!vec_push(&reader->pieces, (Piece){file, i * size, i + 1 < count ? (i + 1) * size : INT64_MAX}))
            return false;
    return true;
}

RecordReader *record_reader_open(const RecordPlan *plan, sqtt_error *err) {
    RecordReader *reader = new_zeroed(RecordReader);
    bool ok = reader != NULL;
    for (size_t i = 0; ok && i < plan->files->count; i++) {
        const ListedFile *file = &plan->files->items[i];
        if (file->se == plan->se && file->size != MISSING)
            ok = cut_into_pieces(reader, file, plan->piece_size ? plan->piece_size : DEFAULT_PIECE_SIZE);
    }
    if (ok) {
        reader->plan = *plan;
        PrefetchPlan jobs = {reader->pieces.count, sizeof(PieceResult),        reader, run_job, free_result,
                             sizeof(Window),       .free_scratch = window_free};
        ok = (reader->prefetch = prefetch_start(&jobs, (int)min_i64(plan->threads, MOST_THREADS_FOR_A_READER))) != NULL;
    }
    if (ok)
        return reader;
    record_reader_close(reader);
    fail_memory(err);
    return NULL;
}

static Step accept_piece(RecordReader *reader, const ListedFile *file, const PieceResult *result, Tally *tally,
                         sqtt_error *err) {
    reader->resume_offset = result->failed ? MISSING : result->resume_offset;
    reader->seen_count += (int64_t)result->records.count;
    if (result->stated_count != MISSING)
        reader->stated_count = result->stated_count;
    if (result->failed && (!reader->plan.keep_going || result->error.status == SQTT_ERROR_MEMORY)) {
        *err = result->error;
        return STEP_FAILED;
    }
    if (result->failed)
        tally_add(tally, DIAGNOSTIC_UNREADABLE_FILE, "%s", result->error.message);
    else if (reader->resume_offset == MISSING && reader->stated_count != MISSING &&
             reader->stated_count != reader->seen_count)
        tally_add(tally, DIAGNOSTIC_RECORD_COUNT_MISMATCH, "%s/%s: %lld instead of %lld", reader->plan.folder,
                  file->name, (long long)reader->seen_count, (long long)reader->stated_count);
    return STEP_MORE;
}

Step record_reader_next(RecordReader *reader, RecordRun *run, Tally *tally, sqtt_error *err) {
    for (PieceResult *result; (result = prefetch_next(reader->prefetch));) {
        Piece piece = reader->pieces.items[reader->next_piece++];
        if (!piece.from) {
            reader->stated_count = MISSING;
            reader->seen_count = 0;
        } else if (reader->resume_offset == MISSING || reader->resume_offset >= piece.to) {
            continue;
        } else if (result->first_offset != reader->resume_offset) {
            piece.from = reader->resume_offset;
            read_piece(&reader->plan, piece, false, result, &reader->window);
        }
        *run =
            (RecordRun){result->records.items, result->records.count, (size_t)(piece.file - reader->plan.files->items),
                        min_i64(piece.to, piece.file->size) - piece.from};
        return accept_piece(reader, piece.file, result, tally, err);
    }
    return STEP_END;
}

void record_reader_close(RecordReader *reader) {
    if (!reader)
        return;
    prefetch_stop(reader->prefetch);
    vec_free(&reader->pieces);
    window_free(&reader->window);
    free(reader);
}
