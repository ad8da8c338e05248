#include "trace/wave_matching.h"

#include "trace/slots.h"

/* Coarse launches drop three bits of the time, and newer decoders end a traced wave 4 cycles late. */
enum { TOLERANCE = 8 };

typedef struct {
    Trace *trace;
    bool is_coarse;
    int highest_cu;
    IntMap usual_cu; /* by engine, from 1: only one compute unit of each is traced */
} Matching;

static Wave *launch_at(const Matching *matching, const ListedWave *listed, int cu, WaveFacts facts) {
    const Engine *engine = trace_find_engine(matching->trace, listed->se);
    Place place = place_of((uint64_t)cu, (uint64_t)listed->simd, (uint64_t)listed->slot);
    uint64_t found = engine ? intmap_get(&engine->slot_by_place, place) : 0;
    if (!found || facts.begin == MISSING)
        return NULL;
    const Slot *slot = &engine->slots.items[found - 1];
    int64_t slack = matching->is_coarse ? TOLERANCE : 0;
    Wave *best = NULL;
    for (int64_t i = slot_instance_at(slot, facts.begin + slack); i >= 0; i--) {
        Wave *wave = &slot->waves[i];
        if (llabs(wave->start - facts.begin) > slack)
            break;
        best = wave->id == NO_WAVE_ID ? wave : best;
    }
    return best;
}

/* NULL unless exactly one launch fits. */
static Wave *only_launch(const Matching *matching, const ListedWave *listed, WaveFacts facts) {
    Wave *any = NULL, *same_end = NULL;
    int any_count = 0, same_end_count = 0;
    if (facts.cu != MISSING)
        return launch_at(matching, listed, (int)facts.cu, facts);
    for (int cu = 0; cu <= matching->highest_cu; cu++) {
        Wave *wave = launch_at(matching, listed, cu, facts);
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

static void give_id(const Matching *matching, Wave *wave, const ListedWave *listed) {
    wave->id = (WaveId)(listed - matching->trace->index.waves.items);
    wave->is_traced = !listed->is_absent;
}

static bool attach(Matching *matching, Wave *wave, const ListedWave *listed, WaveFacts facts) {
    give_id(matching, wave, listed);
    if (matching->is_coarse)
        wave->start = facts.begin;
    if ((matching->is_coarse || wave->stop == MISSING) && facts.end >= wave->start)
        wave->stop = facts.end;
    return intmap_put(&matching->usual_cu, (uint64_t)listed->se, (uint64_t)wave->cu + 1);
}

static WaveFacts listed_facts(const ListedWave *listed) {
    return (WaveFacts){.begin = listed->begin, .end = listed->end, .cu = listed->cu};
}

static bool match_by_peeking(Matching *matching, const ListedWave *listed, LooseWaves *loose, const Reading *reading) {
    const Trace *trace = matching->trace;
    WaveId id = (WaveId)(listed - trace->index.waves.items);
    WaveFacts facts;
    if (listed->is_absent || !trace->source->functions->peek_wave(trace->source, id, &facts, reading)) {
        /* Damage is reported by whoever needs the instructions. */
        if (!listed->is_absent && !is_damage(reading->err))
            return false;
        facts = listed_facts(listed);
    }
    int cu = facts.cu != MISSING ? (int)facts.cu : (int)intmap_get(&matching->usual_cu, (uint64_t)listed->se) - 1;
    Wave *wave = cu == UNKNOWN_CU ? NULL : launch_at(matching, listed, cu, facts);
    if (!wave && facts.cu == MISSING)
        wave = only_launch(matching, listed, facts);
    for (int guess = 0; !wave && facts.cu == MISSING && guess <= matching->highest_cu; guess++)
        wave = launch_at(matching, listed, guess, facts);
    if (wave)
        return attach(matching, wave, listed, facts);
    if (matching->trace->waves.count)
        tally_add(reading->tally, DIAGNOSTIC_WAVE_WITHOUT_LAUNCH, "%s", trace_describe(trace, PART_WAVE, id).text);
    Wave alone = {.start = facts.begin,
                  .stop = facts.end >= facts.begin ? facts.end : MISSING,
                  .workgroup = NO_WORKGROUP,
                  .se = listed->se,
                  .cu = cu,
                  .simd = listed->simd,
                  .slot = listed->slot};
    give_id(matching, &alone, listed);
    return vec_push(loose, alone);
}

bool match_traced_waves(Trace *trace, const Occupancy *occupancy, LooseWaves *loose, const Reading *reading) {
    Matching matching = {.trace = trace, .is_coarse = occupancy->is_coarse};
    for (size_t i = 0; i < trace->waves.count; i++)
        matching.highest_cu = (int)max_i64(matching.highest_cu, trace->waves.items[i].cu);
    VEC(const ListedWave *) unsure = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < trace->index.waves.count; i++) {
        const ListedWave *listed = &trace->index.waves.items[i];
        Wave *wave = only_launch(&matching, listed, listed_facts(listed));
        ok = wave ? attach(&matching, wave, listed, listed_facts(listed)) : vec_push(&unsure, listed);
    }
    for (size_t i = 0; ok && i < unsure.count; i++)
        ok = match_by_peeking(&matching, unsure.items[i], loose, reading);
    vec_free(&unsure);
    intmap_free(&matching.usual_cu);
    return ok || fail_memory(reading->err);
}
