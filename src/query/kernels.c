/* capture:kernels() */
#include "base/hash.h"
#include "query/capture_scan.h"
#include "source/code_object_facts.h"
#include "source/dispatch_links.h"
#include "source/dispatches.h"

typedef struct {
    const Text *domain, *kernel, *symbol, *architecture, *sources, *build;
    int64_t code_object, dispatch;
    Resources needs;
    int64_t cu_mode, uses_lds;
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
    FIELD(TEXT, KernelRow, build),
    FIELD(INTEGER, KernelRow, dispatch),
    FIELD(BOOLEAN, KernelRow, cu_mode),
    FIELD(BOOLEAN, KernelRow, uses_lds),
};
static const Layout KERNEL_LAYOUT = LAYOUT(KernelRow, KERNEL_FIELDS);

typedef struct {
    const Kernel *kernel;
    Resources named, noted; /* by its code, and in its code object */
    const Text *architecture;
    size_t dispatch; /* its first, from 1 */
    int64_t cu_mode; /* or MISSING */
    bool uses_lds;
} ChosenKernel;

typedef VEC(ChosenKernel) ChosenKernels;

static void take_note(ChosenKernel *chosen, const ObjectFacts *facts, const Trace *trace) {
    for (const KernelNote *note = facts->kernels.items; note && note < facts->kernels.items + facts->kernels.count;
         note++) {
        if (note->symbol != chosen->kernel->symbol)
            continue;
        chosen->noted = note->resources;
        chosen->cu_mode = trace->generation->has_wgps ? note->is_in_cu_mode : MISSING;
    }
    if (facts->architecture && is_target_name(facts->architecture->bytes) && !trace->domain->decoding->architecture)
        chosen->architecture = facts->architecture;
}

/* A code object is read only if it holds one of the kernels, and then once for all of them. */
static bool find_notes(const Question *question, ChosenKernels *chosen, sqtt_error *err) {
    const Inputs *inputs = question->capture->inputs;
    IntMap is_read = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < chosen->count; i++) {
        size_t object = chosen->items[i].kernel->object;
        if (!object || intmap_get(&is_read, object))
            continue;
        ObjectFacts facts = {0};
        ok = (intmap_put(&is_read, object, 1) || fail_memory(err)) &&
             object_facts_try(&facts, &inputs->found->objects.items[object - 1], &inputs->decoding, err) != STEP_FAILED;
        for (size_t k = i; ok && k < chosen->count; k++)
            if (chosen->items[k].kernel->object == object && chosen->items[k].kernel->symbol)
                take_note(&chosen->items[k], &facts, question->trace);
        object_facts_free(&facts);
    }
    intmap_free(&is_read);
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
    KernelRow row = {trace->domain->name,
                     kernel->name,
                     kernel->symbol,
                     chosen->architecture,
                     NULL,
                     kernel->build,
                     kernel->function ? kernel->entry.code_object : kernel->code_object,
                     (int64_t)chosen->dispatch,
                     UNKNOWN_RESOURCES,
                     chosen->cu_mode,
                     kernel->function ? chosen->uses_lds : MISSING};
    Resources known[SOURCE_COUNT] = {chosen->noted, kernel->dispatched, UNKNOWN_RESOURCES};
    const HostDispatch *linked = linked_dispatch(link, chosen->dispatch);
    const LaunchShape *shape = linked ? &linked->shape : NULL;
    if (shape)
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
    if (row.needs.wave_size == MISSING)
        row.needs.wave_size = chosen->named.wave_size;
    row.sources = row.sources->length ? row.sources : NULL;
    return table_append_structs(table, &KERNEL_LAYOUT, &row, 1, err);
}

static bool choose_kernels(const Question *question, ChosenKernels *chosen) {
    const Trace *trace = question->trace;
    IntMap is_chosen = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < trace->dispatches.count; i++) {
        const Kernel *kernel = trace->dispatches.items[i].kernel;
        uint64_t key = kernel->name ? hash_pair(kernel->name->id, (uintptr_t)kernel->build) : 0;
        if (kernel->name && filter_takes_dispatch(question->filter, trace, i + 1) && !intmap_get(&is_chosen, key))
            ok = vec_push(chosen, (ChosenKernel){kernel, UNKNOWN_RESOURCES, UNKNOWN_RESOURCES, trace->architecture,
                                                 i + 1, MISSING, false}) &&
                 intmap_put(&is_chosen, key, 1);
    }
    intmap_free(&is_chosen);
    return ok;
}

/* A mask of 32 lanes is the surer sign, since wave32 code can work on 64 bits too. */
static int64_t wave_size_after(const CodeRow *row, int64_t before) {
    return row->facts.mask_lanes && before != 32 ? row->facts.mask_lanes : before;
}

/* A lower bound on what the row's kernel has. */
static void count_named(Resources *named, const CodeRow *row) {
    RegisterCounts counts = {named->vgprs, named->agprs, named->sgprs};
    count_named_registers(&counts, row->text->bytes);
    named->vgprs = counts.vgprs;
    named->agprs = counts.vgprs == MISSING ? counts.agprs : max_i64(counts.agprs, 0);
    named->sgprs = counts.sgprs;
    named->wave_size = wave_size_after(row, named->wave_size);
}

static bool survey_code(const Code *code, ChosenKernels *chosen) {
    ChosenKernel **owners = new_array(ChosenKernel *, code->functions.count);
    for (size_t i = 0; owners && i < chosen->count; i++)
        if (chosen->items[i].kernel->function)
            owners[chosen->items[i].kernel->function - code->functions.items] = &chosen->items[i];
    for (size_t i = 0; owners && chosen->count && i < code->rows.count; i++) {
        const CodeRow *row = &code->rows.items[i];
        ChosenKernel *owner = row->function == NO_FUNCTION ? NULL : owners[row->function];
        if (!owner)
            continue;
        count_named(&owner->named, row);
        owner->uses_lds |= row->facts.unit == UNIT_LDS || row->facts.kind == KIND_TO_LDS;
    }
    bool ok = owners != NULL;
    free((void *)owners);
    return ok;
}

static bool add_kernels(Table *table, const Question *question, sqtt_error *err) {
    Inputs *inputs = question->capture->inputs;
    const DispatchLink *link = NULL;
    if (!inputs_find_dispatches(inputs, question->trace, err) ||
        !(link = link_dispatches(inputs, question->trace, err)))
        return false;
    ChosenKernels chosen = {0};
    bool ok = (choose_kernels(question, &chosen) && survey_code(&question->trace->code, &chosen)) || fail_memory(err);
    ok = ok && find_notes(question, &chosen, err);
    for (size_t i = 0; ok && i < chosen.count; i++)
        ok = add_kernel(table, question, &chosen.items[i], link, err);
    vec_free(&chosen);
    return ok;
}

static Table *query_kernels(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &KERNEL_LAYOUT, add_kernels, err);
}

const Query QUERY_KERNELS = {"kernels", query_kernels, NO_OPTIONS};

static bool take_noted_wave_sizes(const Question *question, int *sizes, sqtt_error *err) {
    ChosenKernels chosen = {0};
    bool ok = inputs_find_dispatches(question->capture->inputs, question->trace, err) &&
              (choose_kernels(question, &chosen) || fail_memory(err)) && find_notes(question, &chosen, err);
    for (size_t i = 0; ok && i < chosen.count; i++) {
        const ChosenKernel *own = &chosen.items[i];
        if (own->kernel->function && (own->noted.wave_size == 32 || own->noted.wave_size == 64))
            sizes[own->kernel->function - question->trace->code.functions.items + 1] = (int)own->noted.wave_size;
    }
    vec_free(&chosen);
    return ok;
}

int *list_wave_sizes(const Question *question, sqtt_error *err) {
    const Trace *trace = question->trace;
    int *sizes = new_array(int, trace->code.functions.count + 1);
    if (!sizes) {
        fail_memory(err);
        return NULL;
    }
    bool may_differ = false;
    FOR_TARGETS (target, trace->targets)
        may_differ |= target->has_two_wave_sizes;
    for (size_t i = 0; may_differ && i < trace->code.rows.count; i++) {
        const CodeRow *row = &trace->code.rows.items[i];
        sizes[row->function + 1] = (int)wave_size_after(row, sizes[row->function + 1]);
    }
    for (size_t i = 0; i <= trace->code.functions.count; i++)
        sizes[i] = sizes[i] ? sizes[i] : trace->generation->wave_size;
    if (!may_differ || !trace->index.objects->count || take_noted_wave_sizes(question, sizes, err))
        return sizes;
    free(sizes);
    return NULL;
}
