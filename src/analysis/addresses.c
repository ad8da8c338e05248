#include "analysis/addresses.h"

enum { MOST_LANES = 64, MASK_WORDS = 2, BANK_BYTES = 4 };

static int64_t join_words(const uint32_t *low) {
    return (int64_t)((uint64_t)low[1] << 32 | low[0]);
}

uint64_t block_active_lanes(const FuncmapEntry *entry, const Words *payload) {
    return (uint64_t)join_words(payload->items) & UINT64_MAX >> (MOST_LANES - entry->lanes);
}

LaneAddress block_lane(const FuncmapEntry *entry, const Words *payload, int lane) {
    enum { SCALAR_OFFSET = 2, FIRST_LANE = 3, BASE_BITS = 48 };
    const uint32_t *words = payload->items + MASK_WORDS;
    LaneAddress parts = {MISSING, MISSING, MISSING, MISSING};
    if (entry->block == BLOCK_WIDE || entry->block == BLOCK_NARROW) {
        parts.address = entry->block == BLOCK_WIDE ? join_words(words + 2 * lane) : words[lane];
        return parts;
    }
    parts.base = (join_words(words) & ((INT64_C(1) << BASE_BITS) - 1)) + words[SCALAR_OFFSET];
    parts.offset = words[FIRST_LANE + lane];
    if (entry->block == BLOCK_BUFFER)
        parts.address = parts.base + parts.offset;
    else
        parts.index = words[FIRST_LANE + entry->lanes + lane];
    return parts;
}

static void sort_values(int64_t *values, int count) {
    for (int i = 1; i < count; i++) {
        int64_t value = values[i];
        int at = i;
        for (; at && values[at - 1] > value; at--)
            values[at] = values[at - 1];
        values[at] = value;
    }
}

/* Across inactive lanes the step is shared out, if it divides evenly. */
static int64_t commonest_stride(const int64_t *addresses, const int *lanes, int count) {
    int64_t steps[MOST_LANES], best = MISSING;
    int step_count = 0, best_run = 0;
    for (int i = 1; i < count; i++)
        if ((addresses[i] - addresses[i - 1]) % (lanes[i] - lanes[i - 1]) == 0)
            steps[step_count++] = (addresses[i] - addresses[i - 1]) / (lanes[i] - lanes[i - 1]);
    sort_values(steps, step_count);
    for (int i = 0, run = 0; i < step_count; i++) {
        run = i && steps[i] == steps[i - 1] ? run + 1 : 1;
        if (run > best_run) {
            best_run = run;
            best = steps[i];
        }
    }
    return best;
}

/* How many blocks of `unit` bytes the accesses touch. The addresses are sorted. */
static int64_t blocks_touched(const int64_t *addresses, int count, int64_t bytes, uint64_t unit) {
    uint64_t touched = 0, next = 0;
    for (int i = 0; i < count; i++) {
        uint64_t first = (uint64_t)addresses[i] / unit, end = ((uint64_t)addresses[i] + (uint64_t)bytes - 1) / unit + 1;
        touched += end - (i && next > first && next <= end ? next : first);
        next = end;
    }
    return (int64_t)touched;
}

/* The model: as many neighbouring lanes are served at once as the banks are wide, and lanes that want one word share
 * it. */
static int64_t worst_bank(const int64_t *addresses, const int *lanes, int count, MemoryModel model) {
    int64_t together = max_i64(1, model.banks * BANK_BYTES / max_i64(model.access_bytes, BANK_BYTES)), worst = 1;
    for (int i = 0; i < count; i++) {
        int64_t words[MOST_LANES], ways = 0;
        for (int other = i; other < count && lanes[other] / together == lanes[i] / together; other++) {
            int64_t word = addresses[other] / BANK_BYTES, at = 0;
            if ((word - addresses[i] / BANK_BYTES) % model.banks)
                continue;
            for (words[ways] = word; words[at] != word;)
                at++;
            ways += at == ways;
        }
        worst = max_i64(worst, ways);
    }
    return worst;
}

AccessPattern block_pattern(const FuncmapEntry *entry, const Words *payload, MemoryModel model) {
    AccessPattern pattern = {MISSING, MISSING, MISSING, MISSING};
    int64_t addresses[MOST_LANES];
    int lanes[MOST_LANES], count = 0;
    for (uint64_t mask = block_active_lanes(entry, payload); mask; mask &= mask - 1, count++)
        addresses[count] = block_lane(entry, payload, lanes[count] = __builtin_ctzll(mask)).address;
    if (!count || entry->block == BLOCK_STRUCT_BUFFER)
        return pattern;
    pattern.stride = commonest_stride(addresses, lanes, count);
    if (entry->block != BLOCK_NARROW) {
        sort_values(addresses, count);
        pattern.lines = blocks_touched(addresses, count, model.access_bytes, (uint64_t)model.cache_line_bytes);
        pattern.needed = (blocks_touched(addresses, count, model.access_bytes, 1) + model.cache_line_bytes - 1) /
                         model.cache_line_bytes;
    } else if (model.banks && !strstr(entry->symbol->bytes, "permute")) {
        pattern.bank_ways = worst_bank(addresses, lanes, count, model);
    }
    return pattern;
}
