#include "trace/wave_matching.h"

#include "base/files.h"
#include "source/folder/wave_file.h"
#include "trace/launches.h"

/* Packed occupancy rows drop three bits of the time, and newer decoders end a wave file 4 cycles late. */
enum { TOLERANCE = 8 };

typedef struct {
    Trace *trace;
    bool is_packed;
    int highest_cu;
    IntMap usual_cu; /* by engine, from 1: only one compute unit of each is traced */
} Linker;

static Wave *launch_at(const Linker *linker, const ListedFile *file, int cu, WaveFacts facts) {
    const Engine *engine = trace_find_engine(linker->trace, file->se);
    Place place = place_of((uint64_t)cu, (uint64_t)file->simd, (uint64_t)file->slot);
    uint64_t found = engine ? intmap_get(&engine->slot_by_place, place) : 0;
    if (!found || facts.begin == MISSING)
        return NULL;
    const Slot *slot = &engine->slots.items[found - 1];
    int64_t slack = linker->is_packed ? TOLERANCE : 0;
    Wave *best = NULL;
    for (int64_t i = slot_instance_at(slot, facts.begin + slack); i >= 0; i--) {
        Wave *wave = &slot->waves[i];
        if (llabs(wave->start - facts.begin) > slack)
            break;
        best = wave->file ? best : wave;
    }
    return best;
}

/* NULL unless exactly one launch fits. */
static Wave *only_launch(const Linker *linker, const ListedFile *file, WaveFacts facts) {
    Wave *any = NULL, *same_end = NULL;
    int any_count = 0, same_end_count = 0;
    for (int cu = 0; cu <= linker->highest_cu; cu++) {
        Wave *wave = launch_at(linker, file, cu, facts);
        if (!wave)
            continue;
        any = wave;
        any_count++;
        if (wave->stop != MISSING && facts.end != MISSING && llabs(wave->stop - facts.end) <= TOLERANCE) {
            same_end = wave;
            same_end_count++;
        }
    }
    return any_count == 1 ? any : same_end_count == 1 ? same_end : NULL;
}

static bool attach(Linker *linker, Wave *wave, const ListedFile *file, WaveFacts facts) {
    wave->file = file;
    if (linker->is_packed)
        wave->start = facts.begin;
    if ((linker->is_packed || wave->stop == MISSING) && facts.end >= wave->start)
        wave->stop = facts.end;
    return intmap_put(&linker->usual_cu, (uint64_t)file->se, (uint64_t)wave->cu + 1);
}

static WaveFacts listed_facts(const ListedFile *file) {
    return (WaveFacts){.begin = file->begin, .end = file->end, .cu = MISSING};
}

static bool link_by_opening(Linker *linker, const ListedFile *file, LooseWaves *loose, const Reading *reading) {
    const char *folder = linker->trace->domain->path->bytes;
    WaveFacts facts;
    KnownFile known;
    /* A damaged file is reported by whoever needs its instructions. */
    sqtt_error ignored;
    if (file->size == MISSING || !known_file(&known, folder, -1, file->name, file->size, &ignored) ||
        !wave_file_peek(&known, &facts, reading->window, &ignored))
        facts = listed_facts(file);
    int cu = facts.cu != MISSING ? (int)facts.cu : (int)intmap_get(&linker->usual_cu, (uint64_t)file->se) - 1;
    Wave *wave = cu == UNKNOWN_CU ? NULL : launch_at(linker, file, cu, facts);
    if (!wave && facts.cu == MISSING)
        wave = only_launch(linker, file, facts);
    for (int guess = 0; !wave && facts.cu == MISSING && guess <= linker->highest_cu; guess++)
        wave = launch_at(linker, file, guess, facts);
    if (wave)
        return attach(linker, wave, file, facts);
    if (linker->trace->waves.count)
        tally_add(reading->tally, DIAGNOSTIC_WAVE_WITHOUT_LAUNCH, "%s/%s", folder, file->name);
    return vec_push(loose, (Wave){.file = file,
                                  .start = facts.begin,
                                  .stop = facts.end >= facts.begin ? facts.end : MISSING,
                                  .se = file->se,
                                  .cu = cu,
                                  .simd = file->simd,
                                  .slot = file->slot});
}

bool link_wave_files(Trace *trace, const Occupancy *occupancy, LooseWaves *loose, const Reading *reading) {
    Linker linker = {.trace = trace, .is_packed = occupancy->is_packed};
    for (size_t i = 0; i < trace->waves.count; i++)
        linker.highest_cu = (int)max_i64(linker.highest_cu, trace->waves.items[i].cu);
    VEC(const ListedFile *) unsure = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < trace->manifest.waves.count; i++) {
        const ListedFile *file = &trace->manifest.waves.items[i];
        Wave *wave = only_launch(&linker, file, listed_facts(file));
        ok = wave ? attach(&linker, wave, file, listed_facts(file)) : vec_push(&unsure, file);
    }
    for (size_t i = 0; ok && i < unsure.count; i++)
        ok = link_by_opening(&linker, unsure.items[i], loose, reading);
    vec_free(&unsure);
    intmap_free(&linker.usual_cu);
    return ok || fail_memory(reading->err);
}
