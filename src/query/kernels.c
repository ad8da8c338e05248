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
};
static const Layout KERNEL_LAYOUT = LAYOUT(KernelRow, KERNEL_FIELDS);

typedef struct {
    const Kernel *kernel;
    Resources named, noted; /* by its code, and in its code object */
    const Text *architecture;
    size_t dispatch; /* its first, from 1 */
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
                take_note(&chosen->items[k], &facts);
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
                     UNKNOWN_RESOURCES};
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
            ok = vec_push(chosen,
                          (ChosenKernel){kernel, UNKNOWN_RESOURCES, UNKNOWN_RESOURCES, trace->architecture, i + 1}) &&
                 intmap_put(&is_chosen, key, 1);
    }
    intmap_free(&is_chosen);
    return ok;
}

static bool count_named_registers(const Code *code, ChosenKernels *chosen) {
    ChosenKernel **owners = new_array(ChosenKernel *, code->functions.count);
    for (size_t i = 0; owners && i < chosen->count; i++)
        if (chosen->items[i].kernel->function)
            owners[chosen->items[i].kernel->function - code->functions.items] = &chosen->items[i];
    for (size_t i = 0; owners && chosen->count && i < code->rows.count; i++) {
        const CodeRow *row = &code->rows.items[i];
        if (row->function != NO_FUNCTION && owners[row->function])
            resources_count_named(&owners[row->function]->named, row->text->bytes);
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
    bool ok = (choose_kernels(question, &chosen) && count_named_registers(&question->trace->code, &chosen)) ||
              fail_memory(err);
    ok = ok && find_notes(question, &chosen, err);
    for (size_t i = 0; ok && i < chosen.count; i++)
        ok = add_kernel(table, question, &chosen.items[i], link, err);
    vec_free(&chosen);
    return ok;
}

Table *query_kernels(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    return table_of_domains(capture, options, &KERNEL_LAYOUT, add_kernels, err);
}
