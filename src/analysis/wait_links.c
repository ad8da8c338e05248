#include "analysis/wait_links.h"

#include "analysis/wait_counters.h"

typedef struct {
    CountedLinks *counted;
    IntMap numbers[2]; /* positions in `counted`, from 1, by the two lines: reconstructed, and recorded */
    WaitTracker waits;
    bool reconstructs;
} Linking;

static bool count_link(Linking *linking, WaitLink link, bool is_recorded) {
    uint64_t key = (uint64_t)link.wait << 32 | link.load, number = intmap_get(&linking->numbers[is_recorded], key);
    if (number) {
        linking->counted->links.items[number - 1].link.count += link.count;
        return true;
    }
    return vec_push(&linking->counted->links, (CountedLink){link, is_recorded}) &&
           intmap_put(&linking->numbers[is_recorded], key, linking->counted->links.count);
}

static bool reconstruct_wave(Linking *linking, InstructionWalk walk) {
    WaitTracker *waits = &linking->waits;
    wait_tracker_begin_wave(waits, walk.rows);
    for (Instruction instruction; next_instruction(&walk, &instruction);) {
        wait_tracker_step(waits, instruction.row);
        for (size_t i = 0; i < waits->retired.count; i++)
            if (!count_link(linking,
                            (WaitLink){instruction.line, (uint32_t)walk.rows[waits->retired.items[i].row].line, 1},
                            false))
                return false;
    }
    return !waits->failed;
}

static bool take_wave(void *data, const TracedWave *traced) {
    Linking *linking = data;
    if (linking->reconstructs || !traced->link_count)
        return reconstruct_wave(linking, traced->instructions);
    for (size_t i = 0; i < traced->link_count; i++)
        if (!count_link(linking, traced->links[i], true))
            return false;
    return true;
}

static int by_lines(const void *left, const void *right) {
    const CountedLink *a = left, *b = right;
    if (a->link.wait != b->link.wait)
        return compare_i64(a->link.wait, b->link.wait);
    return a->link.load != b->link.load ? compare_i64(a->link.load, b->link.load) : a->is_recorded - b->is_recorded;
}

static bool compute(Trace *trace, const WaveList *waves, const void *request, void *result, sqtt_error *err) {
    CountedLinks *counted = result;
    Linking linking = {counted, .waits.lists_retired = true, .reconstructs = *(const bool *)request};
    unsigned how = linking.reconstructs ? 0 : WAVES_WITH_LINKS;
    bool ok = waves_visit(trace, waves, how, take_wave, &linking, &counted->base.is_partial, err);
    vec_sort(&counted->links, by_lines);
    counted->base.bytes = counted->links.capacity * sizeof(CountedLink);
    wait_tracker_free(&linking.waits);
    intmap_free(&linking.numbers[0]);
    intmap_free(&linking.numbers[1]);
    return ok;
}

static void describe(const void *request, Buffer *question) {
    buffer_add(question, request, sizeof(bool));
}

static void free_links(Result *result) {
    vec_free(&((CountedLinks *)result)->links);
}

const CountedLinks *wait_links_of(Trace *trace, const WaveList *waves, bool reconstruct, sqtt_error *err) {
    static const Analysis analysis = {sizeof(CountedLinks), describe, compute, free_links};
    return analyse(&analysis, trace, waves, &reconstruct, err);
}
