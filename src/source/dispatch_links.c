#include "source/dispatch_links.h"

#include "base/files.h"

static void read_folder_name(const char *name, DispatchLink *link) {
    if (!(read_prefix(&name, "ui_output_agent_") && read_decimal(&name, &link->agent) &&
          read_prefix(&name, "_dispatch_") && parse_decimal(name, &link->dispatch)))
        link->agent = link->dispatch = MISSING;
}

/* rocprofv3 puts a run's files beside the trace folders, or in a <hostname> folder there. */
static bool is_near(const char *folder, const char *home) {
    Path parent;
    path_parent(&parent, folder);
    return !strcmp(folder, home) || !strcmp(parent.string, home);
}

/* The raw traces of this dispatch are named <prefix>_<agent>_shader_engine_<SE>_<dispatch>.att. */
static void look_at_raw_traces(const Discovery *found, const HostRun *run, const DispatchLink *link, const char *home,
                               bool *has_some, bool *has_own) {
    for (size_t i = 0; i < found->files.count; i++) {
        const SideFile *file = &found->files.items[i];
        const char *name = path_base_name(file->real_path), *rest = strstr(name, "_shader_engine_");
        Chars agent = chars_final_digits((Chars){name, rest ? rest : name});
        int64_t number, dispatch;
        Path folder;
        if (file->kind != FILE_RAW_TRACE || !rest || !read_prefix(&rest, "_shader_engine_") ||
            !read_decimal(&rest, &number) || !read_prefix(&rest, "_") || !read_decimal(&rest, &dispatch) ||
            dispatch != link->dispatch || !read_decimal(&(const char *){agent.start}, &number) || number != link->agent)
            continue;
        path_parent(&folder, file->real_path);
        *has_some |= is_near(folder.string, home);
        *has_own |= run->prefix && agent.start > name && !strcmp(folder.string, run->folder->bytes) &&
                    chars_are((Chars){name, agent.start - 1}, run->prefix->bytes);
    }
}

/* Code objects are named <prefix>_<gfx>_code_object_id_<id>.out. */
static bool owns_code_objects(const ObjectFiles *objects, const HostRun *run) {
    for (size_t i = 0; run->prefix && i < objects->contents.count; i++) {
        const char *name = path_base_name(objects->files[i].path);
        if (read_prefix(&name, run->prefix->bytes) && starts_with(name, "_gfx"))
            return true;
    }
    return !objects->contents.count;
}

static bool is_named(const Text *name, const Text *dispatched) {
    /* A trace can cut a name short before its parameters. */
    const char *rest = name ? name->bytes : "";
    return name && read_prefix(&rest, dispatched->bytes) && (!*rest || *rest == '(' || *rest == '<');
}

bool kernel_is_named(const Trace *trace, const Kernel *kernel, const Text *dispatched) {
    const CodeFunction *label = code_function_named(&trace->code, kernel->symbol);
    return (label && is_named(label->demangled, dispatched)) || is_named(kernel->name, dispatched) ||
           is_named(kernel->symbol, dispatched);
}

static bool ran_kernel(const Trace *trace, const Text *dispatched) {
    for (size_t i = 0; i < trace->kernels.count; i++)
        if (kernel_is_named(trace, trace->kernels.items[i], dispatched))
            return true;
    return false;
}

/* One trace folder, and what stands beside it. */
typedef struct {
    Inputs *inputs;
    const Trace *trace;
    Path home;
    size_t runs_near;
    DispatchLink *link;
} Linking;

static bool conclude(DispatchLink *link, bool is_linked, const char *evidence) {
    link->evidence = evidence;
    return is_linked;
}

/* Gives true if the command is the folder's, and sets the evidence either way. */
static bool weigh(const Linking *linking, const HostRun *run, const Command *command) {
    DispatchLink *link = linking->link;
    bool has_raw = false, has_own_raw = false, has_handle = command->queue->agent_handle != MISSING;
    look_at_raw_traces(linking->inputs->found, run, link, linking->home.string, &has_raw, &has_own_raw);
    if (has_raw && !has_own_raw)
        return conclude(link, false, "the raw trace has another run's prefix");
    if (has_handle && command->queue->agent_handle != link->agent)
        return conclude(link, false, "the agent's handle differs");
    if (has_own_raw)
        return conclude(link, true, "dispatch id and the raw trace's prefix");
    if (!owns_code_objects(objects_of(linking->inputs, linking->trace->domain), run))
        return conclude(link, false, "the code objects have another run's prefix");
    if (!ran_kernel(linking->trace, command->name))
        return conclude(link, false, "that dispatch id ran another kernel");
    if (has_handle)
        return conclude(link, true, "dispatch id, agent handle and kernel");
    if (linking->runs_near > 1)
        return conclude(link, false, "several runs are beside it");
    return conclude(link, true, "dispatch id and kernel, in the only run beside it");
}

static void search_run(const Linking *linking, const HostRun *run, const HostTrace *trace) {
    DispatchLink *link = linking->link;
    for (size_t i = 0; !link->run && i < trace->commands.count; i++) {
        const Command *command = &trace->commands.items[i];
        if (command->dispatch == link->dispatch && weigh(linking, run, command)) {
            link->run = run;
            link->kernel = command->name;
            link->shape = *command->shape;
        }
    }
}

bool link_dispatch(Inputs *inputs, const Trace *trace, const Text *kernel_filter, DispatchLink *link, sqtt_error *err) {
    HostRuns *runs = &inputs->runs;
    const char *real_path = folder_of(inputs, trace->domain)->real_path;
    Linking linking = {.inputs = inputs, .trace = trace, .link = link};
    path_parent(&linking.home, real_path);
    *link = (DispatchLink){0};
    read_folder_name(path_base_name(real_path), link);
    if (!host_runs_list(runs, err))
        return false;
    if (!runs->count)
        return true;
    if (link->dispatch == MISSING) {
        link->evidence = "its name has no dispatch id";
        return true;
    }
    for (size_t i = 0; i < runs->count; i++)
        linking.runs_near += is_near(runs->items[i].folder->bytes, linking.home.string);
    link->evidence = linking.runs_near ? "no run beside it has that dispatch id" : "no run is beside it";
    for (size_t i = 0; !link->run && i < runs->count; i++) {
        if (!is_near(runs->items[i].folder->bytes, linking.home.string))
            continue;
        LoadedRun *loaded = run_load(runs, &runs->items[i], kernel_filter, err);
        if (!loaded)
            return false;
        search_run(&linking, &runs->items[i], &loaded->trace);
        run_release(loaded);
    }
    return true;
}
