#include "source/dispatch_links.h"

#include "base/files.h"
#include "source/dispatches.h"
#include "source/raw/file_names.h"

static bool read_folder_name(const char *name, DispatchLink *link) {
    if (read_prefix(&name, "ui_output_agent_") && read_decimal(&name, &link->agent) &&
        read_prefix(&name, "_dispatch_") && parse_decimal(name, &link->number))
        return true;
    link->agent = link->number = MISSING;
    return false;
}

/* A folder that was renamed may still have its raw files. */
static void read_names(const Inputs *inputs, const Domain *domain, DispatchLink *link) {
    const FoundFolder *folder = folder_of(inputs, domain);
    if (read_folder_name(path_base_name(folder->real_path), link) || !folder->raw_count)
        return;
    RawName name = read_raw_name(path_base_name(inputs->found->raw_files.items[folder->first_raw].path));
    read_folder_name(name.domain.string, link);
}

int64_t agent_of_domain(const Inputs *inputs, const Domain *domain) {
    DispatchLink link;
    read_names(inputs, domain, &link);
    return link.agent;
}

/* rocprofv3 puts a run's files beside the trace folders, or in a <hostname> folder there. */
static bool is_near(const char *folder, const char *home) {
    Path parent;
    path_parent(&parent, folder);
    return !strcmp(folder, home) || !strcmp(parent.string, home);
}

typedef struct {
    Path folder;
    Chars prefix; /* empty if it has none */
} RawTraceName;

typedef VEC(RawTraceName) RawTraceNames;

/* The raw traces of this dispatch are named <prefix>_<agent>_shader_engine_<SE>_<dispatch>.att. False if memory ran
 * out. */
static bool list_raw_traces(const Discovery *found, const DispatchLink *link, RawTraceNames *names) {
    for (size_t i = 0; i < found->files.count; i++) {
        const SideFile *file = &found->files.items[i];
        if (file->kind != FILE_RAW_TRACE)
            continue;
        const char *name = path_base_name(file->real_path), *rest = strstr(name, "_shader_engine_");
        Chars agent = chars_final_digits((Chars){name, rest ? rest : name});
        int64_t number, dispatch;
        if (!rest || !read_prefix(&rest, "_shader_engine_") || !read_decimal(&rest, &number) ||
            !read_prefix(&rest, "_") || !read_decimal(&rest, &dispatch) || dispatch != link->number ||
            !read_decimal(&(const char *){agent.start}, &number) || number != link->agent)
            continue;
        RawTraceName own = {.prefix = {name, agent.start - (agent.start > name)}};
        path_parent(&own.folder, file->real_path);
        if (!vec_push(names, own))
            return false;
    }
    return true;
}

static bool owns_raw_traces(const RawTraceNames *names, const HostRun *run) {
    for (size_t i = 0; run->prefix && i < names->count; i++)
        if (chars_are(names->items[i].prefix, run->prefix->bytes) &&
            !strcmp(names->items[i].folder.string, run->folder->bytes))
            return true;
    return false;
}

/* Code objects are named <prefix>_<gfx>_code_object_id_<id>.out. */
static bool owns_code_objects(const Discovery *found, const FoundFolder *folder, const HostRun *run) {
    ObjectGroup group = folder->group == NO_OBJECTS ? (ObjectGroup){0} : found->groups.items[folder->group];
    for (size_t i = group.first; run->prefix && i < group.first + group.count; i++) {
        const char *name = path_base_name(found->objects.items[i].path);
        if (read_prefix(&name, run->prefix->bytes) && starts_with(name, "_gfx"))
            return true;
    }
    return !group.count;
}

static bool is_named(const Text *name, const Text *dispatched) {
    /* A trace can cut a name short before its parameters. */
    const char *rest = name ? name->bytes : "";
    return name && read_prefix(&rest, dispatched->bytes) && (!*rest || *rest == '(' || *rest == '<');
}

static bool kernel_is_named(const Trace *trace, const Kernel *kernel, const Text *dispatched) {
    const CodeFunction *label = code_function_named(&trace->code, kernel->symbol);
    return (label && is_named(label->demangled, dispatched)) || is_named(kernel->name, dispatched) ||
           is_named(kernel->symbol, dispatched);
}

/* Demanglers differ in how they spell types, but a symbol holds its function's own name as it is. */
static bool may_be_named(const Kernel *kernel, const Text *dispatched) {
    const char *anonymous = strstr(dispatched->bytes, "(anonymous namespace)::");
    const char *start = anonymous ? strchr(anonymous, ':') : dispatched->bytes;
    const char *end = start + strcspn(start, "(<"), *own = end;
    while (own > start && own[-1] != ' ' && own[-1] != ':')
        own--;
    return !kernel->symbol || (starts_with(kernel->symbol->bytes, "_Z") &&
                               memmem(kernel->symbol->bytes, kernel->symbol->length, own, (size_t)(end - own)));
}

static bool could_be(const Trace *trace, size_t dispatch, const Command *command) {
    if (dispatch >= trace->dispatches.count)
        return true;
    const Kernel *kernel = trace->dispatches.items[dispatch].kernel;
    return kernel_is_named(trace, kernel, command->name) || may_be_named(kernel, command->name);
}

/* The position of the trace's first dispatch that has the command's name; or their count. */
static size_t first_named(const Trace *trace, const Command *command) {
    size_t i = 0;
    while (i < trace->dispatches.count && !kernel_is_named(trace, trace->dispatches.items[i].kernel, command->name))
        i++;
    return i;
}

/* One domain, and a run that stands beside it. */
typedef struct {
    Inputs *inputs;
    const Trace *trace;
    Path home;
    size_t runs_near;
    RawTraceNames raw_traces;
    DispatchLink *link;
    const HostRun *run;
    const HostTrace *host;
    bool has_raw, has_own_raw; /* of this number and agent; the second, with the run's prefix */
} Linking;

static bool conclude(DispatchLink *link, bool is_linked, const char *evidence) {
    link->evidence = evidence;
    return is_linked;
}

static bool is_on_other_agent(const Linking *linking, const Command *command) {
    return command->queue->agent_handle != MISSING && command->queue->agent_handle != linking->link->agent;
}

/* Gives true if the command, which has the domain's number, is the domain's. Sets the evidence either way. */
static bool weigh(const Linking *linking, const Command *command) {
    DispatchLink *link = linking->link;
    const Trace *trace = linking->trace;
    if (linking->has_raw && !linking->has_own_raw)
        return conclude(link, false, "the raw trace has another run's prefix");
    if (is_on_other_agent(linking, command))
        return conclude(link, false, "the agent's handle differs");
    if (linking->has_own_raw && could_be(trace, 0, command))
        return conclude(link, true, "dispatch id and the raw trace's prefix");
    if (!linking->has_own_raw &&
        !owns_code_objects(linking->inputs->found, folder_of(linking->inputs, trace->domain), linking->run))
        return conclude(link, false, "the code objects have another run's prefix");
    if (linking->has_own_raw || first_named(trace, command) == trace->dispatches.count)
        return conclude(link, false, "that dispatch id ran another kernel");
    if (command->queue->agent_handle != MISSING)
        return conclude(link, true, "dispatch id, agent handle and kernel");
    if (linking->runs_near > 1)
        return conclude(link, false, "several runs are beside it");
    return conclude(link, true, "dispatch id and kernel, in the only run beside it");
}

static const Command *find_by_number(const Linking *linking) {
    const HostTrace *host = linking->host;
    for (size_t i = 0; i < host->commands.count; i++) {
        const Command *command = &host->commands.items[i];
        if (command->dispatch == linking->link->number && is_launch(command) && weigh(linking, command))
            return command;
    }
    return NULL;
}

/* For a trace that is surely of this run, though its number counts regions. */
static const Command *find_by_kernel(const Linking *linking) {
    const Trace *trace = linking->trace;
    const Command *found = NULL;
    for (size_t i = 0; trace->dispatches.count && i < linking->host->commands.count; i++) {
        const Command *command = &linking->host->commands.items[i];
        if (!is_launch(command) || is_on_other_agent(linking, command) ||
            !kernel_is_named(trace, trace->dispatches.items->kernel, command->name))
            continue;
        if (found) {
            linking->link->evidence = "its number is no dispatch id, and its kernel was dispatched several times";
            return NULL;
        }
        found = command;
    }
    if (found)
        linking->link->evidence = "the raw trace's prefix, and the only dispatch of its kernel";
    return found;
}

/* The trace's later dispatches are the device's next, as long as their names agree. */
static void follow(const Linking *linking, const Command *first) {
    const Trace *trace = linking->trace;
    const Command *end = linking->host->commands.items + linking->host->commands.count;
    size_t at = linking->has_own_raw ? 0 : first_named(trace, first);
    linking->link->run = linking->run;
    for (const Command *command = first; command < end && command->queue->device == first->queue->device; command++) {
        if (!is_launch(command))
            continue;
        if (!could_be(trace, at, command))
            return;
        linking->link->dispatches[at++] = (HostDispatch){command->name, command->dispatch, *command->shape};
        if (at >= trace->dispatches.count || !trace->dispatches.items[at].is_recorded)
            return;
    }
}

static bool search_run(Linking *linking, HostRun *run, sqtt_error *err) {
    LoadedRun *loaded = run_load(&linking->inputs->runs, run, NULL, err);
    if (!loaded)
        return false;
    linking->run = run;
    linking->host = &loaded->trace;
    linking->has_own_raw = owns_raw_traces(&linking->raw_traces, run);
    const Command *command = find_by_number(linking);
    if (!command && linking->has_own_raw)
        command = find_by_kernel(linking);
    if (command)
        follow(linking, command);
    run_release(loaded);
    return true;
}

static bool search_runs(Linking *linking, sqtt_error *err) {
    HostRuns *runs = &linking->inputs->runs;
    DispatchLink *link = linking->link;
    if (!runs->count)
        return true;
    if (link->number == MISSING)
        return conclude(link, true, "its name has no dispatch id");
    path_parent(&linking->home, folder_of(linking->inputs, linking->trace->domain)->real_path);
    if (!list_raw_traces(linking->inputs->found, link, &linking->raw_traces))
        return fail_memory(err);
    for (size_t i = 0; i < linking->raw_traces.count; i++)
        linking->has_raw |= is_near(linking->raw_traces.items[i].folder.string, linking->home.string);
    bool has_owner = false;
    for (size_t i = 0; i < runs->count; i++) {
        bool is_beside = is_near(runs->items[i].folder->bytes, linking->home.string);
        linking->runs_near += is_beside;
        has_owner |= is_beside && owns_raw_traces(&linking->raw_traces, &runs->items[i]);
    }
    link->evidence = linking->runs_near ? "no run beside it has that dispatch id" : "no run is beside it";
    /* If a run owns the raw traces, no other can be linked, and none need be read. */
    for (HostRun *run = runs->items; !link->run && run < runs->items + runs->count; run++)
        if ((!has_owner || owns_raw_traces(&linking->raw_traces, run)) &&
            is_near(run->folder->bytes, linking->home.string) && !search_run(linking, run, err))
            return false;
    return true;
}

const DispatchLink *link_dispatches(Inputs *inputs, Trace *trace, sqtt_error *err) {
    DispatchLink *link = intmap_get_pointer(&inputs->links, (uintptr_t)trace->domain);
    if (link)
        return link;
    if (!host_runs_list(&inputs->runs, err) || (inputs->runs.count && !inputs_find_dispatches(inputs, trace, err)))
        return NULL;
    size_t count = inputs->runs.count ? max_size(trace->dispatches.count, 1) : 1;
    if (!(link = calloc(1, sizeof *link + count * sizeof(HostDispatch)))) {
        fail_memory(err);
        return NULL;
    }
    link->count = count;
    read_names(inputs, trace->domain, link);
    Linking linking = {.inputs = inputs, .trace = trace, .link = link};
    bool ok = search_runs(&linking, err);
    vec_free(&linking.raw_traces);
    if (ok && (intmap_put_pointer(&inputs->links, (uintptr_t)trace->domain, link) || fail_memory(err)))
        return link;
    free(link);
    return NULL;
}
