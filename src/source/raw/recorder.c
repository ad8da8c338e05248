#include "source/raw/recorder.h"

#include "base/files.h"
#include "base/hash.h"

enum { WINDOW_BYTES = 128 << 10, WINDOW_PADDING = 16, PIECE_BYTES = 120 << 10 };

bool recorder_start(Recorder *recorder) {
    recorder->engine->stopped_at = MISSING;
    recorder->window = malloc((size_t)min_i64(recorder->size, WINDOW_BYTES) + WINDOW_PADDING);
    recorder_check(recorder, recorder->window && vec_push(&recorder->engine->locations, (Location){0}));
    return !recorder->has_failed;
}

const uint8_t *recorder_bytes(Recorder *recorder, int64_t offset, int64_t least) {
    if (recorder->has_failed || offset >= recorder->size)
        return NULL;
    if (offset < recorder->window_start || min_i64(offset + least, recorder->size) > recorder->window_end) {
        size_t length = (size_t)min_i64(recorder->size - offset, WINDOW_BYTES);
        if (recorder->context->interrupted)
            recorder->has_failed = !fail(recorder->err, SQTT_ERROR_INTERRUPTED, "interrupted");
        else if (!read_all_at(recorder->descriptor, recorder->window, length, offset))
            recorder->has_failed = !fail_errno(recorder->err, recorder->path, "read");
        memset(recorder->window + length, 0xFF, WINDOW_PADDING);
        recorder->window_start = offset;
        recorder->window_end = offset + (int64_t)length;
    }
    return recorder->has_failed ? NULL : recorder->window + (offset - recorder->window_start);
}

static void put_piece(Recorder *recorder, Pieces *pieces, Chars bytes) {
    Spooled piece;
    if (recorder->has_failed)
        return;
    if (spool_put(recorder->spool, &bytes, 1, &piece))
        recorder_check(recorder, vec_push(pieces, piece));
    else
        recorder->has_failed = !fail(recorder->err, SQTT_ERROR_MEMORY,
                                     "%s: there is no room in %s for what is decoded; set TMPDIR, or raise --store-mb",
                                     recorder->path, temporary_folder());
}

static void flush(Recorder *recorder, Series *series) {
    recorder_check(recorder, !series->pending.failed);
    if (series->pending.length)
        put_piece(recorder, &series->pieces, bytes_of(series->pending.bytes, series->pending.length));
    series->pending.length = 0;
}

void record_item(Recorder *recorder, Series *series, const void *item, size_t size) {
    if (recorder->engine->only_launches && series != &recorder->occupancy)
        return;
    buffer_add(&series->pending, item, size);
    if (series->pending.length >= PIECE_BYTES)
        flush(recorder, series);
}

LocationId record_location(Recorder *recorder, Location location) {
    RawEngine *engine = recorder->engine;
    uint64_t key = hash_pair((uint64_t)location.code_object, (uint64_t)location.address);
    uint64_t id = intmap_get(&recorder->location_ids, key);
    if (id || !(location.code_object || location.address))
        return (LocationId)id;
    id = engine->locations.count;
    recorder_check(recorder, vec_push(&engine->locations, location) && intmap_put(&recorder->location_ids, key, id));
    return recorder->has_failed ? NOWHERE : (LocationId)id;
}

void record_start(Recorder *recorder, int64_t time, Place place, LocationId entry, int workgroup, uint32_t queue) {
    RawEngine *engine = recorder->engine;
    OccupancyRow row = {max_i64(time, 0), place, entry, (uint16_t)recorder->se, (int8_t)workgroup, true, queue};
    record_item(recorder, &recorder->occupancy, &row, sizeof row);
    if (!engine->launch_count++)
        engine->first_launch = time;
    engine->is_closed = false;
}

void record_end(Recorder *recorder, int64_t time, Place place, LocationId entry) {
    OccupancyRow row = {max_i64(time, 0), place, entry, (uint16_t)recorder->se, NO_WORKGROUP, false, NO_QUEUE};
    record_item(recorder, &recorder->occupancy, &row, sizeof row);
}

void record_flush(Recorder *recorder) {
    RawEngine *engine = recorder->engine;
    engine->is_closed = engine->dispatches.count || engine->launch_count;
    engine->is_opened |= !engine->is_closed;
}

void record_clock_pair(Recorder *recorder, int64_t cycle, int64_t ticks) {
    recorder_check(recorder, vec_push(&recorder->engine->clock_pairs, (ClockPair){recorder->se, cycle, ticks}));
}

void add_anchor(Recorder *recorder, OpenWave *wave, size_t row, LocationId location) {
    Anchor anchor;
    memset(&anchor, 0, sizeof anchor); /* its padding goes into the spool too */
    anchor.row = row;
    anchor.location = location;
    bool ok = vec_push(&wave->anchors, anchor);
    wave->empty_anchors = location ? 0 : wave->empty_anchors + ok;
    recorder_check(recorder, ok);
}

void fill_anchor(Recorder *recorder, OpenWave *wave, LocationId location) {
    if (!wave->anchors.count)
        return;
    if (!wave->empty_anchors)
        add_anchor(recorder, wave, row_number(wave, wave->next), location);
    else if (location)
        wave->anchors.items[wave->anchors.count - wave->empty_anchors--].location = location;
}

void open_wave(Recorder *recorder, OpenWave *wave, Place place, int64_t begin, LocationId entry) {
    wave->facts = (RawWave){.place = place, .entry = entry, .begin = begin};
    memset(wave->space, 0, LEADING_ROWS * sizeof(Row));
    wave->next = wave->rows = wave->space + LEADING_ROWS;
    wave->rows[-1].time = begin;
    wave->anchors.count = wave->empty_anchors = wave->words.pieces.count = 0;
    if (entry)
        add_anchor(recorder, wave, 0, entry);
}

/* False if one of them is not narrow. */
VECTORISED static bool write_narrow_rows(RowWord *restrict words, const Row *restrict rows, size_t count) {
    uint64_t numbers = 0;
    for (size_t i = 0; i < count; i++)
        numbers |= write_narrow_row(&words[i], &rows[i], rows[i - 1].time);
    return !(numbers >> NARROW_BITS);
}

static void write_rows(Recorder *recorder, OpenWave *wave, const Row *end) {
    Buffer *pending = &wave->words.pending;
    size_t count = (size_t)(end - wave->rows);
    wave->facts.row_count += count;
    if (recorder->engine->only_launches)
        return;
    /* A wave that is not over will fill a piece, and growing by steps would copy it again and again. */
    bool begins_piece = end < wave->next && !pending->length;
    size_t rows = begins_piece ? COUNT_OF(wave->space) : count;
    if (!buffer_reserve(pending, (begins_piece ? PIECE_BYTES : 0) + rows * MOST_WORDS_PER_ROW * sizeof(RowWord))) {
        recorder_check(recorder, false);
        return;
    }
    RowWord *words = (void *)(pending->bytes + pending->length);
    if (write_narrow_rows(words, wave->rows, count))
        words += count;
    else
        for (const Row *row = wave->rows; row < end; row++)
            words = write_row(words, row, row[-1].time);
    pending->length = (size_t)((char *)words - pending->bytes);
}

void put_rows_away(Recorder *recorder, OpenWave *wave) {
    write_rows(recorder, wave, wave->next - KEPT_ROWS);
    memmove(wave->rows - 1, wave->next - KEPT_ROWS - 1, (KEPT_ROWS + 1) * sizeof(Row));
    wave->next = wave->rows + KEPT_ROWS;
    if (wave->words.pending.length >= PIECE_BYTES)
        flush(recorder, &wave->words);
}

static void note_reached(Recorder *recorder, const OpenWave *wave) {
    for (size_t i = 0; i < wave->anchors.count; i++) {
        Anchor anchor = wave->anchors.items[i];
        if (anchor.location && anchor.row < wave->facts.row_count &&
            !intmap_get(&recorder->is_reached, anchor.location))
            recorder_check(recorder, intmap_put(&recorder->is_reached, anchor.location, 1) &&
                                         vec_push(&recorder->engine->reached, anchor.location));
    }
}

void deliver_wave(Recorder *recorder, OpenWave *wave) {
    RawEngine *engine = recorder->engine;
    RawWave *facts = &wave->facts;
    for (const Row *row = wave->rows; !facts->has_ended && row < wave->next; row++)
        facts->end = max_i64(facts->end, row->end + 4);
    write_rows(recorder, wave, wave->next);
    wave->next = wave->rows;
    engine->undetailed_waves += !facts->row_count && facts->has_ended;
    if (!facts->row_count || engine->only_launches)
        return;
    buffer_add(&wave->words.pending, &(RowWord){.wide = 0}, sizeof(RowWord));
    flush(recorder, &wave->words);
    note_reached(recorder, wave);
    facts->first_piece = engine->row_pieces.count;
    facts->piece_count = wave->words.pieces.count;
    for (size_t i = 0; i < facts->piece_count; i++)
        recorder_check(recorder, vec_push(&engine->row_pieces, wave->words.pieces.items[i]));
    put_piece(recorder, &engine->row_pieces, bytes_of(wave->anchors.items, wave->anchors.count * sizeof(Anchor)));
    recorder_check(recorder, vec_push(&engine->waves, *facts));
}

static void series_free(Series *series) {
    buffer_free(&series->pending);
    vec_free(&series->pieces);
}

void open_wave_free(OpenWave *wave) {
    series_free(&wave->words);
    vec_free(&wave->anchors);
}

static void hand_over(Recorder *recorder, Series *series, Pieces *pieces) {
    flush(recorder, series);
    *pieces = series->pieces;
    series->pieces = (Pieces){0};
}

bool recorder_finish(Recorder *recorder) {
    hand_over(recorder, &recorder->occupancy, &recorder->engine->occupancy);
    hand_over(recorder, &recorder->records, &recorder->engine->records);
    hand_over(recorder, &recorder->counters, &recorder->engine->counters);
    hand_over(recorder, &recorder->other_simd, &recorder->engine->other_simd);
    return !recorder->has_failed;
}

void recorder_free(Recorder *recorder) {
    free(recorder->window);
    intmap_free(&recorder->location_ids);
    intmap_free(&recorder->is_reached);
    series_free(&recorder->occupancy);
    series_free(&recorder->records);
    series_free(&recorder->counters);
    series_free(&recorder->other_simd);
}
