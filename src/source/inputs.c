#include "source/inputs.h"

#include "base/endings.h"
#include "base/hash.h"
#include "format/json.h"
#include "source/folder/folder.h"
#include "source/folder/totals.h"
#include "source/process_objects.h"
#include "source/raw/engine.h"
#include "trace/load.h"

/* Loaded domains are kept for the next question until they take about this much. */
enum { CACHE_BYTES = 32 << 20 };

static bool name_domains(Inputs *inputs) {
    size_t count = inputs->found->folders.count;
    const FoundFolder *folders = inputs->found->folders.items;
    const char **paths = new_array(const char *, 2 * count);
    if (!paths)
        return false;
    for (size_t i = 0; i < count; i++)
        paths[i] = folders[i].real_path;
    const char **names = paths + count;
    bool ok = shortest_unique_endings(paths, count, names);
    for (size_t i = 0; ok && i < count; i++) {
        Domain *domain = &inputs->domains[i];
        domain->decoding = &inputs->decoding;
        domain->first_key = (int64_t)i << DOMAIN_KEY_BITS;
        domain->name = intern_string(inputs->decoding.context, names[i]);
        domain->path = intern_string(inputs->decoding.context, folders[i].path);
        ok = domain->name && domain->path;
    }
    free((void *)paths);
    return ok;
}

static bool set_up(Inputs *inputs, const RawSettings *raw) {
    const Discovery *found = inputs->found;
    inputs->decoding.window = new_zeroed(Window);
    inputs->domains = new_array(Domain, found->folders.count);
    inputs->traces = new_array(Trace *, found->folders.count);
    inputs->groups = new_array(ObjectFiles, found->groups.count + 1);
    inputs->forms = new_array(Form, found->folders.count);
    inputs->raw = raw_cache_new(found, &inputs->decoding, raw);
    if (!inputs->decoding.window || !inputs->domains || !inputs->traces || !inputs->groups || !inputs->forms ||
        !inputs->raw)
        return false;
    for (size_t i = 0; i < found->folders.count; i++) {
        const FoundFolder *folder = &found->folders.items[i];
        inputs->forms[i] = folder->raw_count ? FORM_UNDECIDED : FORM_FOLDER;
        inputs->forms[i] = raw->from_raw || folder->is_raw_only ? FORM_RAW : inputs->forms[i];
    }
    for (size_t i = 0; i <= found->groups.count; i++) {
        ObjectGroup range = i < found->groups.count ? found->groups.items[i] : (ObjectGroup){0};
        inputs->groups[i] = (ObjectFiles){range.count ? &found->objects.items[range.first] : NULL,
                                          &inputs->decoding,
                                          &inputs->tally,
                                          {.count = range.count}};
    }
    inputs->runs = (HostRuns){.found = found, .decoding = &inputs->decoding, .tally = &inputs->tally};
    return name_domains(inputs);
}

Inputs *inputs_new(const Discovery *found, const Decoding *decoding, const RawSettings *raw, sqtt_error *err) {
    Inputs *inputs = new_zeroed(Inputs);
    if (inputs) {
        inputs->found = found;
        inputs->decoding = *decoding;
        if (set_up(inputs, raw))
            return inputs;
    }
    inputs_free(inputs);
    fail_memory(err);
    return NULL;
}

static void drop_traces(Inputs *inputs) {
    for (size_t i = 0; inputs->traces && i < inputs->found->folders.count; i++) {
        trace_release(inputs->traces[i]);
        inputs->traces[i] = NULL;
    }
    inputs->decoding.cached_bytes = 0;
}

void inputs_drop_caches(Inputs *inputs) {
    drop_traces(inputs);
    results_clear(&inputs->decoding.code_results);
    host_runs_unload(&inputs->runs);
    if (inputs->decoding.window)
        window_free(inputs->decoding.window);
    if (inputs->decoding.store.readers)
        return;
    for (size_t i = 0; inputs->domains && i < inputs->found->folders.count; i++)
        domain_forget_waves(&inputs->domains[i]);
    raw_cache_clear(inputs->raw);
    spool_clear(&inputs->decoding.store);
}

void inputs_free(Inputs *inputs) {
    if (!inputs)
        return;
    inputs_drop_caches(inputs);
    decoding_forget_opcodes(&inputs->decoding);
    for (size_t i = 0; inputs->domains && i < inputs->found->folders.count; i++)
        domain_free(&inputs->domains[i]);
    for (size_t i = 0; inputs->groups && i < inputs->found->groups.count; i++)
        object_files_unload(&inputs->groups[i]);
    for (size_t i = 0; inputs->processes.entries && i <= inputs->processes.mask; i++) {
        ProcessObjects *process = (ProcessObjects *)(uintptr_t)inputs->processes.entries[i].value;
        if (process)
            object_files_unload(&process->objects);
        free(process);
    }
    intmap_free(&inputs->processes);
    for (size_t i = 0; inputs->links.entries && i <= inputs->links.mask; i++)
        free((void *)(uintptr_t)inputs->links.entries[i].value);
    intmap_free(&inputs->links);
    host_runs_free(&inputs->runs);
    raw_cache_free(inputs->raw);
    intmap_free(&inputs->sources.read);
    free(inputs->forms);
    tally_clear(&inputs->tally);
    free(inputs->decoding.window);
    free(inputs->domains);
    free((void *)inputs->traces);
    free(inputs->groups);
    free(inputs);
}

/* A folder is used as long as it has all its waves, or the raw files are no better. */
static bool decide_form(const Inputs *inputs, const FoundFolder *folder, Form *form, sqtt_error *err) {
    Tally ignored = {0};
    Reading reading = reading_with(&inputs->decoding, &ignored, err);
    bool uses_raw = false, ok = folder_lacks_waves(folder, inputs->decoding.jobs, &uses_raw, &reading);
    tally_clear(&ignored);
    const RawFile *files = &inputs->found->raw_files.items[folder->first_raw];
    for (size_t i = 0; uses_raw && i < folder->raw_count; i++)
        uses_raw = is_raw_trace(files[i].mount, files[i].path, &(sqtt_error){0});
    if (ok)
        *form = uses_raw ? FORM_RAW : FORM_FOLDER;
    return ok;
}

static ObjectFiles *objects_numbered(Inputs *inputs, const ObjectNumbers *numbers) {
    Chars bytes = bytes_of(numbers->items, numbers->count * sizeof *numbers->items);
    uint64_t key = hash_bytes(bytes.start, chars_length(bytes));
    ProcessObjects *process = intmap_get_pointer(&inputs->processes, key);
    if (process)
        return &process->objects;
    process = malloc(sizeof *process + numbers->count * sizeof(FoundObject));
    if (!process || !intmap_put_pointer(&inputs->processes, key, process)) {
        free(process);
        return NULL;
    }
    for (size_t i = 0; i < numbers->count; i++)
        process->files[i] = inputs->found->objects.items[numbers->items[i]];
    process->objects = (ObjectFiles){process->files, &inputs->decoding, &inputs->tally, {.count = numbers->count}};
    return &process->objects;
}

/* They may not be loaded yet. NULL if memory ran out. */
static ObjectFiles *objects_of(Inputs *inputs, const FoundFolder *folder) {
    ObjectFiles *group =
        &inputs->groups[folder->group == NO_OBJECTS ? inputs->found->groups.count : (size_t)folder->group];
    if (!folder->raw_count)
        return group;
    ObjectNumbers numbers = {0};
    ObjectFiles *own = NULL;
    if (list_process_objects(inputs->found, folder, &numbers))
        own = numbers.count == group->contents.count ? group : objects_numbered(inputs, &numbers);
    vec_free(&numbers);
    return own;
}

static TraceSource *new_source(Inputs *inputs, const FoundFolder *folder, Form form) {
    if (!folder->totals && form == FORM_RAW)
        return raw_source_new(folder, inputs->raw);
    ObjectFiles *objects = objects_of(inputs, folder);
    if (!objects)
        return NULL;
    return folder->totals ? totals_source_new(folder, objects)
                          : folder_source_new(folder, objects, inputs->decoding.jobs);
}

static TraceSource *open_source(Inputs *inputs, const Domain *domain, sqtt_error *err) {
    const FoundFolder *folder = folder_of(inputs, domain);
    Form *form = &inputs->forms[domain - inputs->domains];
    if (*form == FORM_UNDECIDED && !decide_form(inputs, folder, form, err))
        return NULL;
    TraceSource *source = new_source(inputs, folder, *form);
    if (!source)
        fail_memory(err);
    return source;
}

/* A folder whose form cannot be decided fails when it is loaded. */
bool inputs_awaits_decoding(Inputs *inputs, const Domain *domain) {
    const FoundFolder *folder = folder_of(inputs, domain);
    Form *form = &inputs->forms[domain - inputs->domains];
    if (*form == FORM_UNDECIDED)
        decide_form(inputs, folder, form, &(sqtt_error){0});
    return *form == FORM_RAW && folder->raw_count && !raw_cache_has(inputs->raw, folder);
}

bool inputs_decode_ahead(Inputs *inputs, Domain *const *domains, size_t count, sqtt_error *err) {
    const FoundFolder **folders = new_array(const FoundFolder *, count);
    for (size_t i = 0; folders && i < count; i++)
        folders[i] = folder_of(inputs, domains[i]);
    bool ok = folders ? raw_cache_decode(inputs->raw, folders, count, err) : fail_memory(err);
    free((void *)folders);
    return ok;
}

Trace *inputs_load(Inputs *inputs, Domain *domain, sqtt_error *err) {
    Trace **cached = &inputs->traces[domain - inputs->domains];
    if (!context_proceed(inputs->decoding.context, err))
        return NULL;
    if (*cached)
        return trace_retain(*cached);
    if (inputs->decoding.cached_bytes > CACHE_BYTES)
        drop_traces(inputs);
    TraceSource *source = open_source(inputs, domain, err);
    if (!source || !(*cached = trace_load(domain, source, err)))
        return NULL;
    inputs->decoding.cached_bytes += trace_size(*cached);
    return trace_retain(*cached);
}

void inputs_forget(Inputs *inputs, const Trace *trace) {
    Trace **cached = &inputs->traces[trace->domain - inputs->domains];
    if (*cached == trace) {
        trace_release(*cached);
        *cached = NULL;
    }
}

bool inputs_read_code(Inputs *inputs, const Domain *domain, Code *code, sqtt_error *err) {
    TraceSource *source = open_source(inputs, domain, err);
    if (!source)
        return false;
    Tally ignored = {0};
    Reading reading = reading_with(&inputs->decoding, &ignored, err);
    reading.keep_going = true;
    bool ok = source->functions->read_code(source, code, &reading);
    source->functions->free(source);
    tally_clear(&ignored);
    return ok;
}
