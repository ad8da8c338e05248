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
static void look_at_raw_traces(const Capture *capture, const HostRun *run, const DispatchLink *link, const char *home,
                               bool *has_some, bool *has_own) {
    for (size_t i = 0; i < capture->found.files.count; i++) {
        const SideFile *file = &capture->found.files.items[i];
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
static bool owns_code_objects(const Trace *trace, const HostRun *run) {
    for (size_t i = 0; run->prefix && i < trace->objects->count; i++) {
        const char *name = path_base_name(trace->objects->files[i].path);
        if (read_prefix(&name, run->prefix->bytes) && starts_with(name, "_gfx"))
            return true;
    }
    return !trace->objects->count;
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

/* Gives true if the command is the folder's, and sets the evidence either way. */
static bool weigh(const Trace *trace, const HostRun *run, const Command *command, const char *home, size_t runs_near,
                  DispatchLink *link) {
    bool has_raw = false, has_own_raw = false, has_handle = command->queue->agent_handle != MISSING;
    look_at_raw_traces(trace->capture, run, link, home, &has_raw, &has_own_raw);
    const char *against = has_raw && !has_own_raw ? "the raw trace has another run's prefix"
                          : has_handle && command->queue->agent_handle != link->agent ? "the agent's handle differs"
                          : has_own_raw                                               ? NULL
                          : !owns_code_objects(trace, run)    ? "the code objects have another run's prefix"
                          : !ran_kernel(trace, command->name) ? "that dispatch id ran another kernel"
                          : !has_handle && runs_near > 1      ? "several runs are beside it"
                                                              : NULL;
    link->evidence = against       ? against
                     : has_own_raw ? "dispatch id and the raw trace's prefix"
                     : has_handle  ? "dispatch id, agent handle and kernel"
                                   : "dispatch id and kernel, in the only run beside it";
    return !against;
}

bool link_dispatch(Trace *trace, DispatchLink *link, sqtt_error *err) {
    Capture *capture = trace->capture;
    Path home;
    path_parent(&home, trace->domain->real_path);
    *link = (DispatchLink){0};
    read_folder_name(path_base_name(trace->domain->real_path), link);
    if (!capture_list_runs(capture, err))
        return false;
    size_t runs_near = 0;
    for (size_t i = 0; i < capture->runs.count; i++)
        runs_near += is_near(capture->runs.items[i].folder->bytes, home.string);
    link->evidence = !capture->runs.count        ? NULL
                     : link->dispatch == MISSING ? "its name has no dispatch id"
                     : !runs_near                ? "no run is beside it"
                                                 : "no run beside it has that dispatch id";
    for (size_t i = 0; link->dispatch != MISSING && !link->run && i < capture->runs.count; i++) {
        HostRun *run = &capture->runs.items[i];
        if (!is_near(run->folder->bytes, home.string))
            continue;
        LoadedRun *loaded = run_load(capture, run, err);
        if (!loaded)
            return false;
        for (size_t k = 0; !link->run && k < loaded->trace.commands.count; k++) {
            const Command *command = &loaded->trace.commands.items[k];
            if (command->dispatch == link->dispatch && weigh(trace, run, command, home.string, runs_near, link)) {
                link->run = run;
                link->kernel = command->name;
                link->shape = *command->shape;
            }
        }
        run_release(loaded);
    }
    return true;
}
