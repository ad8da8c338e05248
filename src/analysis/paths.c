#include "analysis/paths.h"

#include "analysis/parts.h"
#include "base/hash.h"

typedef struct {
    const Trace *trace;
    StretchTaker *take;
    void *data;
} Visit;

typedef struct {
    VEC(Stretch) stretches;
    IntMap numbers; /* from 1 */
} Part;

static uint64_t key_of(Spot spot) {
    return (uint64_t)(uint32_t)spot.row << 32 | spot.line;
}

static bool count_stretch(Part *part, Stretch stretch) {
    uint64_t key = hash_pair(hash_pair(key_of(stretch.before), key_of(stretch.first)), stretch.following);
    uint64_t number = intmap_get(&part->numbers, key);
    if (!number)
        return vec_push(&part->stretches, stretch) && intmap_put(&part->numbers, key, part->stretches.count);
    part->stretches.items[number - 1].count++;
    return true;
}

static bool take_wave(void *part, const TracedWave *traced) {
    Spot last = {UNMATCHED_ROW, 0};
    InstructionWalk walk = traced->instructions;
    for (Instruction at; next_execution(&walk, &at);) {
        if (at.row == UNMATCHED_ROW)
            continue;
        Stretch stretch = {last, {at.row, at.row == NO_ROW ? at.line : 0}, skip_straight_code(&walk), 1};
        if (!count_stretch(part, stretch))
            return false;
        if (at.row != NO_ROW || at.line)
            last = (Spot){walk.row, stretch.first.line};
    }
    return true;
}

static bool find_stretches(const void *shared, const WaveList *waves, void *scratch, void *data, sqtt_error *err) {
    Part *part = data;
    part->stretches.count = 0;
    intmap_clear(&part->numbers);
    return waves_read(((const Visit *)shared)->trace, waves, scratch, take_wave, part, err);
}

static bool hand_over(void *shared, const WaveList *waves, void *data, sqtt_error *err) {
    const Visit *visit = shared;
    const Part *part = data;
    (void)waves;
    for (size_t i = 0; i < part->stretches.count; i++)
        if (!visit->take(visit->data, &part->stretches.items[i]))
            return fail_memory(err);
    return true;
}

static void free_part(void *part) {
    vec_free(&((Part *)part)->stretches);
    intmap_free(&((Part *)part)->numbers);
}

bool visit_stretches(Trace *trace, const WaveList *waves, StretchTaker *take, void *data, bool *lacks_some,
                     sqtt_error *err) {
    static const PartWork work = {sizeof(WaveScratch), sizeof(Part),      find_stretches,
                                  hand_over,           wave_scratch_free, free_part};
    return waves_store(trace, waves, lacks_some, err) &&
           run_parts(trace, waves, part_of_some_waves, &work, &(Visit){trace, take, data}, false, err);
}
