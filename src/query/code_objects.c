/* capture:code_objects() and :sections() */
#include "base/files.h"
#include "query/capture_scan.h"
#include "source/code_object_facts.h"

typedef struct {
    const Text *path, *architecture, *name;
    int64_t code_object, offset, bytes, kernels, functions, funcmap_entries, relocations;
} ObjectRow;

/* `facts` is NULL for a damaged file. */
typedef bool ObjectAdder(Table *table, const Layout *layout, ObjectRow row, const ObjectFacts *facts, sqtt_error *err);

static Table *table_of_objects(Capture *capture, const Layout *layout, ObjectAdder *add, sqtt_error *err) {
    Table *table = table_from_structs(capture->context, layout, NULL, 0, err);
    bool ok = table != NULL;
    for (size_t group = 0; ok && group < capture->found->groups.count; group++) {
        ObjectFiles *objects = &capture->inputs->groups[group];
        ok = object_files_load(objects, err);
        for (size_t i = 0; ok && i < objects->contents.count; i++) {
            const Funcmap *map = &objects->contents.maps[i];
            ObjectFacts facts = {0};
            Step step = object_facts_try(&facts, &objects->files[i], &capture->inputs->decoding, err);
            ObjectRow row = {.path = intern_string(capture->context, objects->files[i].path),
                             .code_object = objects->files[i].id,
                             .bytes = file_size(objects->files[i].mount, objects->files[i].path),
                             .funcmap_entries = (int64_t)(map->entries.count + map->kernels.count)};
            ok = step != STEP_FAILED && (row.path || fail_memory(err)) &&
                 add(table, layout, row, step == STEP_MORE ? &facts : NULL, err);
            object_facts_free(&facts);
        }
    }
    return table_if(table, ok);
}

static bool add_object(Table *table, const Layout *layout, ObjectRow row, const ObjectFacts *facts, sqtt_error *err) {
    row.architecture = facts ? facts->architecture : NULL;
    row.kernels = facts && facts->has_metadata ? (int64_t)facts->kernels.count : MISSING;
    row.functions = facts ? facts->functions : MISSING;
    row.relocations = facts ? facts->relocations : MISSING;
    row.funcmap_entries = facts ? row.funcmap_entries : MISSING;
    return table_append_structs(table, layout, &row, 1, err);
}

static Table *query_code_objects(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, ObjectRow, code_object), FIELD(INTEGER, ObjectRow, bytes),
        FIELD(TEXT, ObjectRow, architecture),   FIELD(INTEGER, ObjectRow, kernels),
        FIELD(INTEGER, ObjectRow, functions),   FIELD(INTEGER, ObjectRow, funcmap_entries),
        FIELD(INTEGER, ObjectRow, relocations), FIELD(TEXT, ObjectRow, path),
    };
    (void)options;
    return table_of_objects(capture, &(Layout)LAYOUT(ObjectRow, fields), add_object, err);
}

const Query QUERY_CODE_OBJECTS = {"code_objects", query_code_objects, NO_OPTIONS};

static bool add_sections(Table *table, const Layout *layout, ObjectRow row, const ObjectFacts *facts, sqtt_error *err) {
    bool ok = true;
    for (size_t i = 0; ok && facts && i < facts->sections.count; i++) {
        row.name = facts->sections.items[i].name;
        row.offset = facts->sections.items[i].offset;
        row.bytes = facts->sections.items[i].bytes;
        ok = table_append_structs(table, layout, &row, 1, err);
    }
    return ok;
}

static Table *query_sections(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {FIELD(INTEGER, ObjectRow, code_object), FIELD(TEXT, ObjectRow, name),
                                   FIELD(INTEGER, ObjectRow, offset), FIELD(INTEGER, ObjectRow, bytes),
                                   FIELD(TEXT, ObjectRow, path)};
    (void)options;
    return table_of_objects(capture, &(Layout)LAYOUT(ObjectRow, fields), add_sections, err);
}

const Query QUERY_SECTIONS = {"sections", query_sections, NO_OPTIONS};
