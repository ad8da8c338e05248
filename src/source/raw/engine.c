#include "source/raw/engine.h"

#include <unistd.h>

#include "base/files.h"
#include "source/raw/tokens.h"

enum { HEADER_BYTES = 8, BLOCK_BYTES = 32, GFX1250_VERSION = 5 };

Location locate_address(const Loads *loads, uint64_t address) {
    Location best = {0, (int64_t)address};
    for (size_t i = 0; i < loads->count; i++) {
        const Load *load = &loads->items[i];
        uint64_t offset = address - load->address;
        if (address >= load->address && offset < load->size && (!best.code_object || (int64_t)offset < best.address))
            best = (Location){load->code_object, (int64_t)offset};
    }
    return best;
}

/* 0 if it is no header that we can read. */
static int generation_of_header(uint64_t header) {
    static const int by_version[64] = {[1] = 10, [2] = 10, [3] = 11, [4] = 12};
    if (bits(header, 0, 12) == 0x11 || !bits(header, 0, 12))
        return bits(header, 13, 15) >= 4 && bits(header, 13, 15) <= 6 ? 9 : 0;
    return bits(header, 0, 6) == 0x11 ? by_version[bits(header, 7, 12)] : 0;
}

static bool read_header(Recorder *recorder, uint64_t *header) {
    const char *path = recorder->path;
    if (recorder->size <= HEADER_BYTES)
        return fail(recorder->err, SQTT_ERROR_FORMAT, "%s: the raw trace is empty", path);
    if (!read_all_at(recorder->descriptor, header, HEADER_BYTES, 0))
        return fail_errno(recorder->err, path, "read");
    if (generation_of_header(*header))
        return true;
    if (bits(*header, 0, 6) == 0x11 && bits(*header, 7, 12) == GFX1250_VERSION)
        return fail(recorder->err, SQTT_ERROR_FORMAT,
                    "%s: raw traces of gfx1250 cannot be read; give the ui_output folder that rocprofv3 made of it",
                    path);
    return fail(recorder->err, SQTT_ERROR_FORMAT,
                "%s: this is no raw thread trace of gfx9 to gfx12 (it begins %016llx)", path,
                (unsigned long long)__builtin_bswap64(*header));
}

bool is_raw_trace(const Mount *mount, const char *path, sqtt_error *cause) {
    Recorder recorder = {.path = path, .err = cause};
    uint64_t header;
    if ((recorder.descriptor = open_sized(mount, path, NULL, &recorder.size, recorder.err)) < 0)
        return false;
    bool ok = read_header(&recorder, &header);
    close(recorder.descriptor);
    return ok;
}

static bool has_only_zeros(Recorder *recorder) {
    int64_t offset = HEADER_BYTES;
    for (const uint8_t *at; (at = recorder_bytes(recorder, offset, 1)) && !*at;)
        offset++;
    return offset == recorder->size;
}

static bool decode(Recorder *recorder) {
    uint64_t header;
    if (!read_header(recorder, &header) || !recorder_start(recorder))
        return false;
    recorder->engine->generation = generation_of_header(header);
    /* Only the header of gfx9 is no part of what the hardware wrote. */
    recorder->engine->is_ragged =
        recorder->size % BLOCK_BYTES != (recorder->engine->generation == 9 ? HEADER_BYTES : 0);
    (recorder->engine->generation == 9 ? decode_gfx9 : decode_rdna)(recorder, header);
    recorder->engine->has_only_zeros = !recorder->engine->launch_count && has_only_zeros(recorder);
    return recorder_finish(recorder);
}

void engine_decode(RawEngine *engine, const Mount *mount, const char *path, int se, Spool *spool,
                   const Context *context) {
    sqtt_error err;
    Recorder recorder = {.engine = engine, .path = path, .se = se, .spool = spool, .context = context, .err = &err};
    recorder.descriptor = open_sized(mount, path, NULL, &recorder.size, &err);
    bool ok = recorder.descriptor >= 0 && decode(&recorder);
    if (recorder.descriptor >= 0)
        close(recorder.descriptor);
    recorder_free(&recorder);
    if (!ok) {
        engine_free(engine);
        engine->has_failed = true;
        if ((engine->error = malloc(sizeof err)))
            *engine->error = err;
    }
    engine->is_decoded = true;
}

void engine_free(RawEngine *engine) {
    free(engine->error);
    vec_free(&engine->locations);
    vec_free(&engine->reached);
    vec_free(&engine->early_loads);
    vec_free(&engine->dispatches);
    vec_free(&engine->losses);
    vec_free(&engine->clock_pairs);
    vec_free(&engine->waves);
    vec_free(&engine->row_pieces);
    vec_free(&engine->occupancy);
    vec_free(&engine->records);
    vec_free(&engine->counters);
    vec_free(&engine->other_simd);
    *engine = (RawEngine){0};
}
