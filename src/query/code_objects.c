/* capture:code_objects(), :sections() and :kernels() */
#include "base/files.h"
#include "query/capture_scan.h"
#include "source/code_object_facts.h"
#include "source/dispatch_links.h"

/* Under --keep-going a damaged file has no facts. It was counted when its funcmap was sought. */
static Step read_facts(const Capture *capture, const FoundObject *file, ObjectFacts *facts, sqtt_error *err) {
    if (object_facts_read(facts, file, capture->context, err))
        return STEP_MORE;
    return capture->options.keep_going && is_damage(err) ? STEP_END : STEP_FAILED;
}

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
            Step step = read_facts(capture, &objects->files[i], &facts, err);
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

Table *query_code_objects(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD(INTEGER, ObjectRow, code_object), FIELD(INTEGER, ObjectRow, bytes),
        FIELD(TEXT, ObjectRow, architecture),   FIELD(INTEGER, ObjectRow, kernels),
        FIELD(INTEGER, ObjectRow, functions),   FIELD(INTEGER, ObjectRow, funcmap_entries),
        FIELD(INTEGER, ObjectRow, relocations), FIELD(TEXT, ObjectRow, path),
    };
    (void)options;
    return table_of_objects(capture, &(Layout)LAYOUT(ObjectRow, fields), add_object, err);
}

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

Table *query_sections(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {FIELD(INTEGER, ObjectRow, code_object), FIELD(TEXT, ObjectRow, name),
                                   FIELD(INTEGER, ObjectRow, offset), FIELD(INTEGER, ObjectRow, bytes),
                                   FIELD(TEXT, ObjectRow, path)};
    (void)options;
    return table_of_objects(capture, &(Layout)LAYOUT(ObjectRow, fields), add_sections, err);
}

typedef struct {
    const Text *domain, *kernel, *symbol, *architecture, *sources;
    int64_t code_object;
    Resources needs;
} KernelRow;

#define NEED_FIELD(member) FIELD_AS(#member, INTEGER, KernelRow, needs.member)

static const Field KERNEL_FIELDS[] = {
    FIELD(TEXT, KernelRow, domain),
    FIELD(TEXT, KernelRow, kernel),
    NEED_FIELD(vgprs),
    NEED_FIELD(agprs),
    NEED_FIELD(sgprs),
    NEED_FIELD(lds_bytes),
    NEED_FIELD(workgroup_size),
    NEED_FIELD(wave_size),
    FIELD(TEXT, KernelRow, sources),
    FIELD(TEXT, KernelRow, architecture),
    FIELD(INTEGER, KernelRow, code_object),
    FIELD(TEXT, KernelRow, symbol),
    NEED_FIELD(scratch_bytes),
};
static const Layout KERNEL_LAYOUT = LAYOUT(KernelRow, KERNEL_FIELDS);

typedef struct {
    const Kernel *kernel;
    Resources named, noted; /* by its code, and in its code object */
    const Text *architecture;
} ChosenKernel;

typedef VEC(ChosenKernel) ChosenKernels;

static void take_note(ChosenKernel *chosen, const ObjectFacts *facts) {
    for (size_t i = 0; i < facts->kernels.count; i++)
        if (facts->kernels.items[i].symbol == chosen->kernel->symbol)
            chosen->noted = facts->kernels.items[i].resources;
    chosen->architecture = facts->architecture ? facts->architecture : chosen->architecture;
}

/* A code object is read only if it holds one of the kernels, and then once for all of them. */
static bool find_notes(const Question *question, ChosenKernels *chosen, sqtt_error *err) {
    const ObjectFiles *objects = objects_of(question->capture->inputs, question->trace->domain);
    bool ok = true;
    for (size_t i = 0; ok && i < objects->contents.count; i++) {
        ObjectFacts facts = {0};
        bool is_read = false;
        for (size_t k = 0; ok && k < chosen->count; k++) {
            const Kernel *kernel = chosen->items[k].kernel;
            if (!kernel->symbol || kernel->code_object == MISSING || kernel->code_object != objects->files[i].id)
                continue;
            ok = is_read || read_facts(question->capture, &objects->files[i], &facts, err) != STEP_FAILED;
            is_read = true;
            take_note(&chosen->items[k], &facts);
        }
        object_facts_free(&facts);
    }
    return ok;
}

enum { FROM_NOTES, FROM_EVENTS, FROM_KERNEL_TRACE, SOURCE_COUNT };

/* In the steps by which they are given out. Accumulators begin at a multiple of 4. */
static int64_t vector_register_steps(const Resources *needs) {
    return needs->vgprs == MISSING ? -1 : ((needs->vgprs + 3) / 4 * 4 + max_i64(needs->agprs, 0) + 7) / 8;
}

/* The compiler knows the registers best. Only the launch knows the workgroup, and the LDS that was added to it. */
static const Text *settle_needs(Context *context, const Resources known[SOURCE_COUNT], Resources named,
                                Resources *needs) {
    static const char *const names[SOURCE_COUNT] = {"notes", "events", "kernel trace"};
    Buffer list = {0};
    bool is_used[SOURCE_COUNT] = {0};
    for (int i = 0; i < SOURCE_COUNT; i++) {
        int late = (i + 1) % SOURCE_COUNT;
        const Resources *registers = &known[i], *launch = &known[late];
        if (needs->vgprs == MISSING && (is_used[i] |= registers->vgprs != MISSING))
            *needs = (Resources){registers->vgprs,        registers->agprs,      registers->sgprs,
                                 needs->lds_bytes,        needs->workgroup_size, known[FROM_NOTES].wave_size,
                                 registers->scratch_bytes};
        is_used[late] |= (needs->lds_bytes == MISSING && launch->lds_bytes != MISSING);
        needs->lds_bytes = needs->lds_bytes == MISSING ? launch->lds_bytes : needs->lds_bytes;
        needs->workgroup_size = needs->workgroup_size == MISSING ? launch->workgroup_size : needs->workgroup_size;
    }
    for (int i = 0; i < SOURCE_COUNT; i++)
        if (is_used[i])
            buffer_format(&list, list.length ? ", %s" : "%s", names[i]);
    /* The kernel trace can say fewer than the code names: on gfx950, half. */
    if (vector_register_steps(&named) > vector_register_steps(needs)) {
        needs->vgprs = named.vgprs;
        needs->agprs = named.agprs;
        needs->sgprs = needs->sgprs == MISSING ? named.sgprs : needs->sgprs;
        buffer_format(&list, list.length ? ", %s" : "%s", "code");
    }
    const Text *text = intern_buffer(context, &list);
    buffer_free(&list);
    return text;
}

static bool add_kernel(Table *table, const Question *question, const ChosenKernel *chosen, const DispatchLink *link,
                       sqtt_error *err) {
    const Trace *trace = question->trace;
    const Kernel *kernel = chosen->kernel;
    KernelRow row = {trace->domain->name, kernel->name,     kernel->symbol, chosen->architecture, NULL,
                     kernel->code_object, UNKNOWN_RESOURCES};
    Resources known[SOURCE_COUNT] = {chosen->noted, kernel->dispatched, UNKNOWN_RESOURCES};
    const LaunchShape *shape = &link->shape;
    if (link->run && kernel_is_named(trace, kernel, link->kernel))
        known[FROM_KERNEL_TRACE] =
            (Resources){shape->vgprs,
                        shape->agprs,
                        shape->sgprs,
                        shape->lds_bytes,
                        workgroup_size_of(shape->workgroup_x, shape->workgroup_y, shape->workgroup_z),
                        MISSING,
                        shape->scratch_bytes};
    if (!(row.sources = settle_needs(table->context, known, chosen->named, &row.needs)))
        return fail_memory(err);
    row.sources = row.sources->length ? row.sources : NULL;
    return table_append_structs(table, &KERNEL_LAYOUT, &row, 1, err);
}

static bool add_kernels(Table *table, const Question *question, sqtt_error *err) {
    const Trace *trace = question->trace;
    DispatchLink link;
    ChosenKernels chosen = {0};
    IntMap numbers = {0}; /* from a name to its position in `chosen`, from 1 */
    bool ok = link_dispatch(question->capture->inputs, trace, question->filter->kernel, &link, err);
    for (size_t i = 0; ok && i < trace->kernels.count; i++) {
        const Kernel *kernel = trace->kernels.items[i];
        if (kernel->name && filter_takes_kernel(question->filter, kernel) && !intmap_get(&numbers, kernel->name->id))
            ok =
                (vec_push(&chosen, (ChosenKernel){kernel, UNKNOWN_RESOURCES, UNKNOWN_RESOURCES, trace->architecture}) &&
                 intmap_put(&numbers, kernel->name->id, chosen.count)) ||
                fail_memory(err);
    }
    for (size_t i = 0; ok && chosen.count && i < trace->code.rows.count; i++) {
        const CodeRow *row = &trace->code.rows.items[i];
        uint64_t number = row->function_name ? intmap_get(&numbers, row->function_name->id) : 0;
        if (number)
            resources_count_named(&chosen.items[number - 1].named, row->text->bytes);
    }
    ok = ok && find_notes(question, &chosen, err);
    for (size_t i = 0; ok && i < chosen.count; i++)
        ok = add_kernel(table, question, &chosen.items[i], &link, err);
    intmap_free(&numbers);
    vec_free(&chosen);
    return ok;
}

Table *query_kernels(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &KERNEL_LAYOUT, add_kernels, err);
}
