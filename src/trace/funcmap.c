#include "trace/funcmap.h"

#include "base/demangler.h"
#include "base/sort.h"

const char *const MARKER_KIND_NAMES[MARKER_KIND_COUNT] = {"unknown", "function", "user", "point", "kernel"};

enum { DEFAULT_LANES = 64 };
/* Small ids are looked up in an array, which must stay in proportion to the entries. */
enum { SMALL_IDS = 1 << 16, IDS_PER_ENTRY = 16 };

typedef enum { ROW_TAKEN, ROW_MALFORMED, ROW_NO_MEMORY } RowOutcome;

bool funcmap_add(Funcmap *map, FuncmapEntry entry) {
    return entry.kind == MARKER_KERNEL ? vec_push(&map->kernels, entry) : vec_push(&map->entries, entry);
}

void funcmap_set_clock(Funcmap *map, int64_t bits, int64_t shift) {
    if (bits >= 1 && bits <= 29 && shift >= 0 && bits + shift <= 32) {
        map->clock_bits = (int)bits;
        map->clock_shift = (int)shift;
    }
}

void funcmap_assume_lanes(Funcmap *map, int lanes) {
    if (!map->lanes)
        map->lanes = lanes;
}

static bool read_id(const char **at, uint32_t *id) {
    int64_t number;
    if (!read_decimal(at, &number) || number > MAX_MARKER_ID || !read_prefix(at, ":"))
        return false;
    *id = (uint32_t)number;
    return true;
}

static RowOutcome parse_name(Funcmap *map, Context *context, MarkerKind kind, const char *rest) {
    FuncmapEntry entry = {.kind = kind};
    if (kind != MARKER_KERNEL && !read_id(&rest, &entry.id))
        return ROW_MALFORMED;
    /* A user scope has no source, so its name may hold '@'. */
    size_t length = kind == MARKER_USER ? strlen(rest) : strcspn(rest, "@");
    if (!length)
        return ROW_MALFORMED;
    bool ok = (entry.symbol = intern(context, rest, length)) != NULL;
    if (rest[length] && rest[length + 1])
        ok &= (entry.source = intern_string(context, rest + length + 1)) != NULL;
    return ok && funcmap_add(map, entry) ? ROW_TAKEN : ROW_NO_MEMORY;
}

/* Finds `key` in "a=1;b=2". Gives -1 if it is absent, and -2 if its value is no number. */
static int64_t setting(const char *settings, const char *key) {
    for (const char *at = settings; *at; at += strcspn(at, ";"), at += *at == ';') {
        int64_t value;
        if (read_prefix(&at, key))
            return read_decimal(&at, &value) && (!*at || *at == ';') ? value : -2;
    }
    return -1;
}

static RowOutcome parse_payload(Funcmap *map, const char *rest) {
    PayloadRule rule;
    if (!read_id(&rest, &rule.id))
        return ROW_MALFORMED;
    int64_t words = setting(rest, "extra_payload_count=");
    if (words < 0 || words > MAX_PAYLOAD_WORDS)
        return ROW_MALFORMED;
    rule.words = (uint32_t)words;
    return vec_push(&map->payloads, rule) ? ROW_TAKEN : ROW_NO_MEMORY;
}

static RowOutcome parse_row(Funcmap *map, Context *context, const char *row) {
    const char *colon = strchr(row, ':');
    if (!colon)
        return row[strspn(row, " \t")] ? ROW_MALFORMED : ROW_TAKEN;
    const char *rest = colon + 1;
    int64_t lanes;
    switch (colon == row + 1 ? row[0] : 0) {
    case 'F':
        return parse_name(map, context, MARKER_FUNCTION, rest);
    case 'U':
        return parse_name(map, context, MARKER_USER, rest);
    case 'P':
        return parse_name(map, context, MARKER_POINT, rest);
    case 'K':
        return parse_name(map, context, MARKER_KERNEL, rest);
    case 'R':
        return parse_payload(map, rest);
    case 'W':
        if (!parse_decimal(rest, &lanes) || (lanes != 32 && lanes != 64))
            return ROW_MALFORMED;
        map->lanes = (int)lanes;
        return ROW_TAKEN;
    case 'M':
        funcmap_set_clock(map, setting(rest, "shader_clock_bits="), setting(rest, "shader_clock_shift="));
        return ROW_TAKEN;
    default:
        return ROW_TAKEN;
    }
}

bool funcmap_parse(Funcmap *map, const char *text, size_t length, const char *path, const Reading *reading) {
    Buffer row = {0};
    RowOutcome outcome = ROW_TAKEN;
    for (size_t start = 0, end = 0; start < length && outcome != ROW_NO_MEMORY; start = ++end) {
        while (end < length && text[end] && text[end] != '\n' && text[end] != '\r')
            end++;
        row.length = 0;
        buffer_add(&row, text + start, end - start);
        const char *string = buffer_string(&row);
        outcome = row.failed ? ROW_NO_MEMORY : parse_row(map, reading->context, string);
        if (outcome == ROW_MALFORMED)
            tally_add(reading->tally, DIAGNOSTIC_MALFORMED_FUNCMAP_ROW, "%s: %.80s", path, string);
    }
    buffer_free(&row);
    return outcome != ROW_NO_MEMORY;
}

bool funcmap_merge(Funcmap *map, const Funcmap *finished) {
    if (!map->clock_bits)
        funcmap_set_clock(map, finished->clock_bits, finished->clock_shift);
    for (size_t i = 0; i < finished->entries.count; i++)
        if (!funcmap_add(map, finished->entries.items[i]))
            return false;
    return true;
}

static BlockLayout block_layout(const char *name) {
    static const struct {
        const char *prefix;
        BlockLayout layout;
    } spaces[] = {{"struct_buffer_", BLOCK_STRUCT_BUFFER}, {"buffer_", BLOCK_BUFFER}, {"lds_", BLOCK_NARROW}};
    if (!read_prefix(&name, ADDRESS_TRACE_PREFIX))
        return BLOCK_NONE;
    if (!strcmp(name, "ds_permute") || !strcmp(name, "ds_bpermute"))
        return BLOCK_NARROW;
    BlockLayout layout = BLOCK_WIDE;
    for (size_t i = 0; i < COUNT_OF(spaces) && layout == BLOCK_WIDE; i++)
        if (read_prefix(&name, spaces[i].prefix))
            layout = spaces[i].layout;
    return !strcmp(name, "load") || !strcmp(name, "store") || !strcmp(name, "atomic") ? layout : BLOCK_NONE;
}

static bool complete_entry(FuncmapEntry *entry, const Funcmap *map, Context *context, bool demangle_names) {
    if (entry->name)
        return true;
    entry->lanes = (uint8_t)(map->lanes ? map->lanes : DEFAULT_LANES);
    entry->block = entry->kind == MARKER_POINT ? block_layout(entry->symbol->bytes) : BLOCK_NONE;
    if (entry->block) {
        uint32_t per_lane = entry->block == BLOCK_WIDE || entry->block == BLOCK_STRUCT_BUFFER ? 2 : 1;
        entry->payload_words = (entry->block >= BLOCK_BUFFER ? 5 : 2) + per_lane * entry->lanes;
        entry->may_have_data = false;
    }
    if (demangle_names && entry->kind != MARKER_USER && !demangle(context, entry->symbol, &entry->name))
        return false;
    if (!entry->name)
        entry->name = entry->symbol;
    return (entry->kind_name = intern_string(context, MARKER_KIND_NAMES[entry->kind])) != NULL;
}

/* A payload must be skipped even if its marker has no name, so each rule brings a fallback entry. */
static bool apply_payload_rules(Funcmap *map, Context *context) {
    IntMap words = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < map->payloads.count; i++) {
        PayloadRule rule = map->payloads.items[i];
        FuncmapEntry fallback = {.id = rule.id, .symbol = intern_format(context, "event#%u", rule.id)};
        ok = fallback.symbol && intmap_put(&words, rule.id, rule.words + 1) && funcmap_add(map, fallback);
    }
    for (size_t i = 0; ok && i < map->entries.count; i++) {
        uint64_t found = intmap_get(&words, map->entries.items[i].id);
        if (found)
            map->entries.items[i].payload_words = (uint32_t)found - 1;
    }
    intmap_free(&words);
    vec_free(&map->payloads);
    return ok;
}

static bool keep_first_of_each_id(Funcmap *map) {
    size_t count = map->entries.count, kept = 0;
    Keyed *order = new_array(Keyed, count);
    FuncmapEntry *unique = new_array(FuncmapEntry, count);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (Keyed){map->entries.items[i].id, i};
    bool ok = order && unique && sort_keyed(order, count);
    for (size_t i = 0; ok && i < count; i++) {
        const FuncmapEntry *entry = &map->entries.items[order[i].index];
        FuncmapEntry *first = kept && unique[kept - 1].id == entry->id ? &unique[kept - 1] : NULL;
        if (!first)
            unique[kept++] = *entry;
        else if (entry->kind != MARKER_UNKNOWN)
            first->disputed |= first->symbol != entry->symbol || first->kind != entry->kind ||
                               first->payload_words != entry->payload_words;
    }
    if (ok && kept)
        memcpy(map->entries.items, unique, kept * sizeof *unique);
    map->entries.count = kept;
    free(order);
    free(unique);
    return ok;
}

bool funcmap_finish(Funcmap *map, Context *context, bool demangle_names) {
    bool ok = apply_payload_rules(map, context);
    for (size_t i = 0; ok && i < map->entries.count; i++)
        ok = complete_entry(&map->entries.items[i], map, context, demangle_names);
    for (size_t i = 0; ok && i < map->kernels.count; i++)
        ok = complete_entry(&map->kernels.items[i], map, context, demangle_names);
    if (!ok || !keep_first_of_each_id(map))
        return false;
    size_t most_small = min_size(SMALL_IDS, IDS_PER_ENTRY * (map->entries.count + IDS_PER_ENTRY));
    size_t small = map->entries.count ? min_size(vec_last(&map->entries)->id + 1, most_small) : 1;
    if (!(map->by_small_id = new_array(const FuncmapEntry *, small)))
        return false;
    map->small_id_count = small;
    for (size_t i = 0; i < map->entries.count && map->entries.items[i].id < small; i++)
        map->by_small_id[map->entries.items[i].id] = &map->entries.items[i];
    return true;
}

const FuncmapEntry *funcmap_search(const Funcmap *map, uint32_t id) {
    size_t low = 0, high = map->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (map->entries.items[middle].id < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < map->entries.count && map->entries.items[low].id == id ? &map->entries.items[low] : NULL;
}

bool funcmap_has_kernel(const Funcmap *map, const Text *symbol) {
    for (size_t i = 0; i < map->kernels.count; i++)
        if (map->kernels.items[i].symbol == symbol)
            return true;
    return false;
}

void funcmap_free(Funcmap *map) {
    vec_free(&map->entries);
    vec_free(&map->kernels);
    vec_free(&map->payloads);
    free((void *)map->by_small_id);
    *map = (Funcmap){.code_object = map->code_object};
}
