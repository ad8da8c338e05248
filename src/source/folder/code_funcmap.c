#include "source/folder/code_funcmap.h"

#include <strings.h>

typedef enum { ROW_TAKEN, ROW_MALFORMED, ROW_NO_MEMORY } RowOutcome;

/* `fields` are the columns after the code object. */
typedef RowOutcome RowReader(Funcmap *map, const cJSON *fields, Context *context);

/* "F" or a spelled-out "Function", and so on. */
static MarkerKind kind_named(const char *name) {
    for (MarkerKind kind = MARKER_FUNCTION; name && kind < MARKER_KIND_COUNT; kind++)
        if (!strncasecmp(name, MARKER_KIND_NAMES[kind], name[0] && name[1] ? strlen(MARKER_KIND_NAMES[kind]) : 1))
            return kind;
    return MARKER_UNKNOWN;
}

static RowOutcome read_entry(Funcmap *map, const cJSON *fields, Context *context) {
    int64_t id;
    if (!cjson_count(fields, &id) || id > MAX_MARKER_ID || !fields->next || !cJSON_IsString(fields->next->next))
        return ROW_MALFORMED;
    const cJSON *name = fields->next->next;
    const char *source = cJSON_GetStringValue(name->next);
    FuncmapEntry entry = {.id = (uint32_t)id, .kind = kind_named(cJSON_GetStringValue(fields->next))};
    if (entry.kind == MARKER_UNKNOWN || !*name->valuestring)
        return ROW_MALFORMED;
    bool ok = (entry.symbol = intern_string(context, name->valuestring)) != NULL;
    if (source && *source)
        ok &= (entry.source = intern_string(context, source)) != NULL;
    return ok && funcmap_add(map, entry) ? ROW_TAKEN : ROW_NO_MEMORY;
}

static RowOutcome read_layout(Funcmap *map, const cJSON *fields, Context *context) {
    (void)context;
    int64_t bits, shift;
    if (!cjson_count(fields, &bits) || !cjson_count(fields->next, &shift))
        return ROW_MALFORMED;
    funcmap_set_clock(map, bits, shift);
    return ROW_TAKEN;
}

static RowOutcome read_payload(Funcmap *map, const cJSON *fields, Context *context) {
    (void)context;
    int64_t id, words;
    if (!cjson_count(fields, &id) || id > MAX_MARKER_ID || !cjson_count(fields->next, &words) ||
        words > MAX_PAYLOAD_WORDS)
        return ROW_MALFORMED;
    return vec_push(&map->payloads, (PayloadRule){(uint32_t)id, (uint32_t)words}) ? ROW_TAKEN : ROW_NO_MEMORY;
}

static RowOutcome read_row(Code *code, IntMap *positions, const cJSON *row, RowReader *reader, Context *context) {
    int64_t object;
    if (!cJSON_IsArray(row) || !cjson_count(row->child, &object))
        return ROW_MALFORMED;
    uint64_t position = intmap_get(positions, (uint64_t)object);
    if (!position) {
        position = code->funcmaps.count + 1;
        if (!vec_push(&code->funcmaps, (Funcmap){.code_object = object ? object : MISSING}) ||
            !intmap_put(positions, (uint64_t)object, position))
            return ROW_NO_MEMORY;
    }
    return reader(&code->funcmaps.items[position - 1], row->child->next, context);
}

/* code.json has no row for the wave size, but the payload count of an address trace gives it away. */
static void infer_lanes(Funcmap *map) {
    enum { WIDE_32 = 2 + 2 * 32, NARROW_32 = 2 + 32, BUFFER_32 = 5 + 32, STRUCT_32 = 5 + 2 * 32 };
    for (size_t i = 0; i < map->entries.count; i++) {
        const FuncmapEntry *entry = &map->entries.items[i];
        const char *kind = entry->symbol->bytes;
        if (!read_prefix(&kind, ADDRESS_TRACE_PREFIX))
            continue;
        uint32_t words_if_32 = starts_with(kind, "struct_")   ? STRUCT_32
                               : starts_with(kind, "buffer_") ? BUFFER_32
                               : strstr(kind, "ds_")          ? NARROW_32
                                                              : WIDE_32;
        for (size_t rule = 0; rule < map->payloads.count; rule++)
            if (map->payloads.items[rule].id == entry->id)
                map->lanes = map->payloads.items[rule].words == words_if_32 ? 32 : 64;
        return;
    }
}

static void doubt_points(Funcmap *map) {
    for (size_t i = 0; i < map->entries.count; i++)
        map->entries.items[i].may_have_data = map->entries.items[i].kind == MARKER_POINT;
}

bool code_funcmaps_build(Code *code, const cJSON *tables, const char *path, const Reading *reading) {
    static const struct {
        const char *key;
        RowReader *reader;
    } kinds[] = {
        {"sqtt_funcmap", read_entry}, {"sqtt_funcmap_layout", read_layout}, {"sqtt_funcmap_payloads", read_payload}};
    IntMap positions = {0};
    RowOutcome outcome = ROW_TAKEN;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        const cJSON *table = cJSON_GetObjectItemCaseSensitive(tables, kinds[i].key);
        size_t number = 1;
        for (const cJSON *row = table ? table->child : NULL; row && outcome != ROW_NO_MEMORY;
             row = row->next, number++) {
            outcome = read_row(code, &positions, row, kinds[i].reader, reading->context);
            if (outcome == ROW_MALFORMED)
                tally_add(reading->tally, DIAGNOSTIC_MALFORMED_FUNCMAP_ROW, "%s: row %zu of %s", path, number,
                          kinds[i].key);
        }
    }
    /* rocprofv3 writes neither of the further tables. */
    bool is_whole = cJSON_HasObjectItem(tables, kinds[1].key) || cJSON_HasObjectItem(tables, kinds[2].key);
    for (size_t i = 0; i < code->funcmaps.count; i++)
        (is_whole ? infer_lanes : doubt_points)(&code->funcmaps.items[i]);
    intmap_free(&positions);
    return outcome != ROW_NO_MEMORY;
}
