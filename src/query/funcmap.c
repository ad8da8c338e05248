/* capture:funcmap() */
#include "query/capture_scan.h"
#include "trace/kernels.h"

typedef struct {
    int64_t code_object, id, payload_words;
    const Text *kind, *name, *source, *symbol, *file;
} EntryRow;

typedef VEC(EntryRow) EntryRows;

static bool add_entry(EntryRows *rows, const Trace *trace, const Funcmap *map, const FuncmapEntry *entry,
                      const Text *file) {
    bool is_kernel = entry->kind == MARKER_KERNEL;
    return file && vec_push(rows, (EntryRow){.code_object = map->code_object,
                                             .id = is_kernel ? MISSING : entry->id,
                                             .payload_words = is_kernel ? MISSING : entry->payload_words,
                                             .kind = entry->kind_name,
                                             .name = trace ? marker_name(trace, entry) : entry->name,
                                             .source = entry->source,
                                             .symbol = entry->symbol,
                                             .file = file});
}

/* `trace` lends its labels to names that could not be demangled; it may be NULL. */
static bool add_map(EntryRows *rows, const Trace *trace, const Funcmap *map, const Text *file) {
    bool ok = true;
    for (size_t i = 0; ok && i < map->kernels.count; i++)
        ok = add_entry(rows, trace, map, &map->kernels.items[i], file);
    for (size_t i = 0; ok && i < map->entries.count; i++)
        ok = add_entry(rows, trace, map, &map->entries.items[i], file);
    return ok;
}

static bool add_group(EntryRows *rows, Capture *capture, const Trace *trace, int group, bool *listed, sqtt_error *err) {
    if (group == NO_OBJECTS || listed[group])
        return true;
    listed[group] = true;
    ObjectFiles *objects = &capture->inputs->groups[group];
    if (!object_files_load(objects, err))
        return false;
    for (size_t i = 0; i < objects->contents.count; i++)
        if (!add_map(rows, trace, &objects->contents.maps[i], intern_string(capture->context, objects->files[i].path)))
            return fail_memory(err);
    return true;
}

static bool add_domain(EntryRows *rows, Capture *capture, const Trace *trace, bool *listed, sqtt_error *err) {
    if (!add_group(rows, capture, trace, folder_of(capture->inputs, trace->domain)->group, listed, err))
        return false;
    for (size_t i = 0; i < trace->code.funcmaps.count; i++) {
        const Funcmap *map = &trace->code.funcmaps.items[i];
        if (!funcmap_is_shadowed(trace, map) &&
            !add_map(rows, trace, map, intern_string(trace_context(trace), trace_describe(trace, PART_CODE, 0).text)))
            return fail_memory(err);
    }
    return true;
}

static Table *query_funcmap(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, EntryRow, code_object), FIELD(INTEGER, EntryRow, id),  FIELD(TEXT, EntryRow, kind),
        FIELD(TEXT, EntryRow, name),           FIELD(TEXT, EntryRow, source), FIELD(INTEGER, EntryRow, payload_words),
        FIELD(TEXT, EntryRow, symbol),         FIELD(TEXT, EntryRow, file),
    };
    Filter filter = capture_filter(capture, options->where);
    Cursor cursor = {.capture = capture, .filter = &filter};
    EntryRows rows = {0};
    bool *listed = new_array(bool, capture->found->groups.count);
    Step step = listed ? STEP_MORE : step_out_of_memory(err);
    while (step == STEP_MORE && (step = cursor_next_domain(&cursor, err)) == STEP_MORE)
        if (!add_domain(&rows, capture, cursor.trace, listed, err))
            step = STEP_FAILED;
    cursor_close(&cursor);
    bool ok = step == STEP_END;
    /* Code objects that were given without a trace folder. */
    for (size_t group = 0; ok && !capture->is_by_domain && group < capture->found->groups.count; group++)
        ok = add_group(&rows, capture, NULL, (int)group, listed, err);
    Table *table =
        ok ? table_from_structs(capture->context, &(Layout)LAYOUT(EntryRow, fields), rows.items, rows.count, err)
           : NULL;
    vec_free(&rows);
    free(listed);
    return table;
}

const Query QUERY_FUNCMAP = {"funcmap", query_funcmap, NO_OPTIONS};
