#include "analysis/regions.h"

static bool fits(const CodeRow *row, const char *pattern, int64_t line) {
    if (line != MISSING)
        return row->line == line;
    const char *text = row->text->bytes;
    while (text && *pattern) {
        size_t length = strcspn(pattern, "*");
        text = memmem(text, strlen(text), pattern, length);
        text = text ? text + length : NULL;
        pattern += length + (pattern[length] == '*');
    }
    return text != NULL;
}

/* Whether any place in the chain of inlined calls is among the region's lines. */
static bool comes_from(const Text *source, const Region *region) {
    const char *chain = source ? source->bytes : "";
    for (const char *at = chain; (at = strstr(at, region->from->bytes)); at++) {
        const char *rest = at + region->from->length;
        int64_t line;
        if ((at == chain || at[-1] == '/' || at[-1] == ' ') && read_prefix(&rest, ":") && read_decimal(&rest, &line) &&
            line >= region->first_line && line <= region->last_line)
            return true;
    }
    return false;
}

bool region_walk_start(RegionWalk *walk, Trace *trace, const Regions *regions) {
    *walk = (RegionWalk){.trace = trace, .regions = regions, .rules = new_array(RegionRule, trace->code.rows.count)};
    for (int number = 0; walk->rules && number < regions->count; number++) {
        const Region *region = &regions->items[number];
        uint16_t bit = (uint16_t)(1U << number);
        bool is_one_line =
            region->kind == REGION_BETWEEN && region->first_line != MISSING && region->first_line == region->last_line;
        walk->lasting |= region->kind == REGION_SOURCE || is_one_line ? 0 : bit;
        walk->by_barrier |= region->kind == REGION_BARRIERS ? bit : 0;
        for (size_t i = 0; i < trace->code.rows.count; i++) {
            const CodeRow *row = &trace->code.rows.items[i];
            bool is_between = region->kind == REGION_BETWEEN;
            if (is_between ? fits(row, region->from->bytes, region->first_line)
                           : region->kind == REGION_SOURCE && comes_from(row->source, region))
                walk->rules[i].opens |= bit;

            if (is_between ? fits(row, region->to->bytes, region->last_line)
                           : region->kind == REGION_BARRIERS && row->facts.kind == KIND_MEETING)
                walk->rules[i].closes |= bit;
        }
    }
    return walk->rules != NULL;
}

void region_walk_begin_wave(RegionWalk *walk) {
    walk->active = walk->closing = 0;
    walk->depth = 0;
    walk->last_barrier = NO_ROW;
}

void region_walk_free(RegionWalk *walk) {
    free(walk->rules);
    *walk = (RegionWalk){0};
}

static const FuncmapEntry *entry_for(RegionWalk *walk, int region) {
    Trace *trace = walk->trace;
    bool is_stretch = walk->by_barrier >> region & 1;
    const Text *name = is_stretch ? NULL : walk->regions->items[region].name;
    uint64_t key = is_stretch ? (uint64_t)(walk->last_barrier + 2) << 32 : name->id;
    FuncmapEntry *entry = intmap_get_pointer(&trace->region_entries, key);
    if (entry)
        return entry;
    const CodeRow *barrier = is_stretch && walk->last_barrier >= 0 ? &trace->code.rows.items[walk->last_barrier] : NULL;
    if (is_stretch)
        name = barrier ? intern_format(trace_context(trace), "after barrier@%lld", (long long)barrier->line)
                       : intern_string(trace_context(trace), "before any barrier");
    const Text *kind_name = intern_string(trace_context(trace), "region");
    if (!name || !kind_name || !(entry = arena_alloc(&trace->arena, sizeof *entry)))
        return NULL;
    *entry = (FuncmapEntry){.id = REGION_ID,
                            .kind = MARKER_USER,
                            .symbol = name,
                            .name = name,
                            .source = barrier ? barrier->source : NULL,
                            .kind_name = kind_name};
    return intmap_put_pointer(&trace->region_entries, key, entry) ? entry : NULL;
}

static void open_regions(RegionWalk *walk, unsigned regions) {
    for (; regions; regions &= regions - 1) {
        int region = __builtin_ctz(regions);
        walk->open[walk->depth].region = region;
        walk->failed |= !(walk->open[walk->depth].entry = entry_for(walk, region));
        walk->depth += !walk->failed;
    }
}

/* The stretch between barriers is always outermost. */
static int restack(RegionWalk *walk, uint16_t ended, uint16_t begun) {
    int kept = 0, before = walk->depth;
    while (kept < before && !(ended >> walk->open[kept].region & 1))
        kept++;
    walk->depth = kept;
    open_regions(walk, begun & walk->by_barrier);
    for (int i = kept; i < before; i++)
        if (i >= walk->depth && !(ended >> walk->open[i].region & 1))
            walk->open[walk->depth++] = walk->open[i];
    open_regions(walk, begun & (uint16_t)~walk->by_barrier);
    return kept;
}

int region_walk_step(RegionWalk *walk, const Instruction *instruction) {
    if (instruction->continues)
        return walk->depth;
    int32_t row = instruction->row;
    RegionRule rule = row >= 0 ? walk->rules[row] : (RegionRule){0};
    uint16_t ended = walk->closing | (walk->active & ~walk->lasting & ~rule.opens), staying = walk->active & ~ended;
    uint16_t begun = (rule.opens | walk->by_barrier) & ~staying;
    int kept = ended | begun ? restack(walk, ended, begun) : walk->depth;
    walk->active = staying | begun;
    walk->closing = rule.closes & (staying | walk->by_barrier);
    if (walk->closing & walk->by_barrier)
        walk->last_barrier = row;
    return kept;
}
