#include "source/dispatches.h"

#include "source/process_objects.h"
#include "source/raw/cache.h"
#include "trace/builds.h"
#include "trace/dispatches.h"

/* Before layout 3.1, only the raw files say where a dispatch begins, or that data was lost. */
static bool consult_raw_files(Inputs *inputs, Trace *trace, sqtt_error *err) {
    const FoundFolder *folder = folder_of(inputs, trace->domain);
    if (!folder->raw_count || inputs->forms[trace->domain - inputs->domains] == FORM_RAW)
        return true;
    Tally tally = {0};
    Occupancy launches = {0};
    Reading reading = trace_reading(trace, &tally, err);
    bool is_same = false;
    bool ok = raw_read_launches(folder, inputs->raw, &trace->code, &launches, &reading) &&
              dispatches_adopt(trace, &launches, &is_same, &reading);
    if (ok && is_same)
        domain_report(trace->domain, PASS_DISPATCHES, 0, &tally);
    tally_clear(&tally);
    occupancy_clear(&launches);
    return ok;
}

/* The function of an object at a kernel's entry point, unless the trace's own code lists another there. A listing
 * may lack a function's padding, but only an object that is surely the process's own gets the benefit of that. */
static Stretch *function_in(const ObjectCode *object, const Kernel *kernel, bool is_own) {
    Stretch *stretch = object_code_find(object, (uint64_t)kernel->entry.address);
    const CodeFunction *listed = kernel->function;
    if (!stretch || !listed)
        return stretch && stretch->string_table ? stretch : NULL;
    int64_t last_size = (int64_t)stretch->end - listed->last_address;
    bool ends_alike = last_size > 0 && (is_own || last_size <= INT64_C(4) * LONGEST_INSTRUCTION_WORDS);
    return (int64_t)stretch->start == listed->address && ends_alike ? stretch : NULL;
}

/* Without raw files, the objects of several processes can have a kernel's id. It is in the one that fits its code. */
static bool find_object(Inputs *inputs, const ObjectNumbers *numbers, bool are_own, Kernel *kernel, sqtt_error *err) {
    int64_t id = kernel->entry.code_object == MISSING ? kernel->code_object : kernel->entry.code_object;
    const Stretch *found = NULL;
    size_t with_id = 0, last_with_id = 0;
    for (size_t i = 0; id != MISSING && i < numbers->count; i++) {
        ObjectCode *object = &inputs->raw->objects[numbers->items[i]];
        if (object_id_among(object->file, numbers) != id)
            continue;
        with_id++;
        last_with_id = numbers->items[i] + 1;
        if (!object_code_index(object, err))
            return false;
        Stretch *stretch = function_in(object, kernel, are_own);
        if (!stretch || !object_code_digest(object, stretch, err)) {
            if (stretch && !is_damage(err))
                return false;
            continue;
        }
        if (found && found->digest != stretch->digest) {
            kernel->object = 0;
            return true;
        }
        found = stretch;
        kernel->object = last_with_id;
    }
    if (with_id == 1)
        kernel->object = last_with_id;
    return !found || (kernel->build = build_label(inputs->decoding.context, found->digest)) || fail_memory(err);
}

/* Bytes are better than text, which a raw trace has only with a disassembler. */
static bool label_builds(Inputs *inputs, Trace *trace, sqtt_error *err) {
    const FoundFolder *folder = folder_of(inputs, trace->domain);
    ObjectNumbers numbers = {0};
    bool ok = (list_process_objects(inputs->found, folder, &numbers) || fail_memory(err)) &&
              builds_find_functions(trace, err);
    for (size_t i = 0; ok && i < trace->kernels.count; i++)
        ok = find_object(inputs, &numbers, folder->raw_count > 0, trace->kernels.items[i], err);
    vec_free(&numbers);
    return ok && (builds_label_by_text(trace) || fail_memory(err));
}

bool inputs_find_dispatches(Inputs *inputs, Trace *trace, sqtt_error *err) {
    if (trace->has_dispatches)
        return true;
    trace->has_dispatches = consult_raw_files(inputs, trace, err) && label_builds(inputs, trace, err) &&
                            (dispatches_add_unrecorded(trace) || fail_memory(err));
    /* What was done by halves cannot be done again. */
    if (!trace->has_dispatches)
        inputs_forget(inputs, trace);
    return trace->has_dispatches;
}
