/* Reads the files of one run, and puts what they say together. */
#include "base/demangler.h"
#include "base/name_filter.h"
#include "base/sort.h"
#include "source/host/readers.h"
#include "source/host_runs.h"
#include "trace/host_builds.h"

/* Loaded runs are kept for the next question until they take about this much. */
enum { CACHE_BYTES = 128 << 20 };

static bool has_commands(const HostTrace *trace, CommandKind kind) {
    for (size_t i = 0; i < trace->commands.count; i++)
        if (trace->commands.items[i].kind == kind)
            return true;
    return false;
}

static bool read_file(const SideFile *file, const HostTraces *traces, const Reading *reading) {
    if (file->kind == FILE_ATP)
        return atp_read(traces->first, file, reading);
    return (file->kind == FILE_DATABASE ? rocpd_read : trace_csv_read)(traces, file, reading);
}

static void note_contents(const HostTrace *trace, bool is_known[FILE_KIND_COUNT]) {
    is_known[FILE_KERNEL_TRACE] |= has_commands(trace, COMMAND_KERNEL);
    is_known[FILE_COPY_TRACE] |= has_commands(trace, COMMAND_COPY);
    is_known[FILE_API_TRACE] |= trace->calls.count > 0;
    is_known[FILE_AGENTS] |= trace->agents.count > 0;
}

/* rocprofv3 can write a run twice, as a database and as CSV. The database says more, so it is read first. */
static bool read_files(HostRun *parts, const HostTraces *traces, const Reading *outside) {
    bool is_known[FILE_KIND_COUNT] = {0};
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < parts->files.count; i++) {
            const SideFile *file = parts->files.items[i];
            if ((file->kind == FILE_DATABASE) != !pass || is_known[file->kind])
                continue;
            Reading reading = reading_in(outside, file->mount);
            bool ok = read_file(file, traces, &reading);
            if (!ok && !reading_tolerates(&reading))
                return false;
            traces->first->lacks_lines |= !ok;
        }
        for (size_t i = 0; i < parts->parts; i++)
            note_contents(&parts[i].loaded->trace, is_known);
    }
    return true;
}

/* Where several calls have one id, the launch is the outermost. */
static bool link_calls(HostTrace *trace) {
    IntMap by_id = {0};
    bool ok = true;
    for (size_t i = 0; ok && trace->commands.count && i < trace->calls.count; i++) {
        const HostCall *call = &trace->calls.items[i];
        uint64_t known = intmap_get(&by_id, (uint64_t)call->id);
        if (call->id > 0 && !is_marker(call) && (!known || call->start < trace->calls.items[known - 1].start))
            ok = intmap_put(&by_id, (uint64_t)call->id, i + 1);
    }
    for (size_t i = 0; by_id.count && i < trace->commands.count; i++) {
        Command *command = &trace->commands.items[i];
        uint64_t number = intmap_get(&by_id, (uint64_t)command->correlation);
        if (!number)
            continue;
        const HostCall *call = &trace->calls.items[command->call = (uint32_t)number - 1];
        command->queued = call->start <= command->start ? call->start : MISSING;
        command->thread = command->thread == MISSING ? call->thread : command->thread;
    }
    intmap_free(&by_id);
    return ok;
}

static const Text *kernel_name(const Decoding *decoding, const Text *written) {
    Chars symbol = chars_of_text(written);
    symbol.end -= chars_end_with(symbol, ".kd") ? 3 : 0;
    const Text *plain = intern_chars(decoding->context, symbol), *name = NULL;
    if (!plain || (!decoding->no_demangle && !demangle(decoding->context, plain, &name)))
        return NULL;
    return name ? name : plain;
}

/* Names the kernels, and drops all other commands if some kernels were chosen. */
static bool choose_commands(const Decoding *decoding, const Text *wanted, HostTrace *trace) {
    const Text *written = NULL, *name = NULL;
    IntMap names = {0};
    size_t kept = 0;
    const Text *build = NULL;
    bool ok = true, is_wanted = false;
    for (size_t i = 0; ok && i < trace->commands.count; i++) {
        Command *command = &trace->commands.items[i];
        const Text *own_build = wanted && command->shape ? command->shape->build : NULL;
        if (command->kind == COMMAND_KERNEL && command->name && (command->name != written || own_build != build)) {
            written = command->name;
            build = own_build;
            if (!(name = intmap_get_pointer(&names, written->id)))
                ok = (name = kernel_name(decoding, written)) && intmap_put_pointer(&names, written->id, name);
            is_wanted = name_filter_passes(wanted, name, written, build);
        }
        if (command->kind == COMMAND_KERNEL)
            command->name = name;
        if ((!wanted || (command->kind == COMMAND_KERNEL && is_wanted)) && kept++ != i)
            trace->commands.items[kept - 1] = *command;
    }
    trace->commands.count = kept;
    intmap_free(&names);
    return ok;
}

static int compare_names(const Text *a, const Text *b) {
    return a && b ? strverscmp(a->bytes, b->bytes) : !a - !b;
}

static int by_device_and_name(const void *left, const void *right) {
    const Queue *a = *(Queue *const *)left, *b = *(Queue *const *)right;
    int order = compare_names(a->device, b->device);
    order = order ? order : compare_i64(a->device_key, b->device_key);
    order = order ? order : compare_names(a->name, b->name);
    return order ? order : compare_i64(a->index, b->index);
}

/* Identical GPUs have one name, so then the context or the agent's handle becomes part of it. */
static bool number_queues(Context *context, HostTrace *trace) {
    Queue **queues = trace->queues.items;
    size_t count = trace->queues.count;
    for (size_t i = 0; i < count; i++)
        queues[i]->index = (uint32_t)i;
    vec_sort(&trace->queues, by_device_and_name);
    uint32_t device_count = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && queues[end]->device == queues[first]->device)
            end++;
        bool is_shared = queues[first]->device_key != queues[end - 1]->device_key;
        const Text *name = queues[first]->device ? queues[first]->device : intern_string(context, "(unknown device)");
        for (size_t i = first; i < end; i++) {
            Queue *queue = queues[i];
            device_count += i == first || queue->device_key != queues[i - 1]->device_key;
            queue->device_index = device_count - 1;
            queue->index = (uint32_t)i;
            queue->device =
                name && is_shared && queue->device_key != MISSING
                    ? intern_format(context, "%s (%s %lld)", name->bytes,
                                    queue->agent_handle == MISSING ? "context" : "agent", (long long)queue->device_key)
                    : name;
            if (!queue->device || !queue->name)
                return false;
        }
    }
    return true;
}

static uint64_t time_key(const Command *command) {
    return command->start == MISSING ? UINT64_MAX : (uint64_t)command->start;
}

static bool goes_before(const Command *a, const Command *b) {
    return a->queue->device_index != b->queue->device_index ? a->queue->device_index < b->queue->device_index
                                                            : time_key(a) < time_key(b);
}

/* One device's commands are nearly in order already. Gives up, with a stable order, if these are not. */
static bool sort_by_insertion(Command *commands, size_t count) {
    size_t moves_left = 4 * count;
    for (size_t i = 1; i < count && moves_left; i++) {
        if (LIKELY(!goes_before(&commands[i], &commands[i - 1])))
            continue;
        Command own = commands[i];
        size_t at = i;
        for (; at && moves_left && goes_before(&own, &commands[at - 1]); at--, moves_left--)
            commands[at] = commands[at - 1];
        commands[at] = own;
    }
    return moves_left || !count;
}

static bool sort_commands(HostTrace *trace) {
    if (sort_by_insertion(trace->commands.items, trace->commands.count))
        return true;
    size_t count = trace->commands.count;
    Command *commands = trace->commands.items, *sorted = new_array(Command, count);
    Keyed *order = new_array(Keyed, count);
    for (size_t i = 0; order && i < count; i++)
        order[i] = (Keyed){time_key(&commands[i]), i};
    bool ok = sorted && order && sort_keyed(order, count);
    for (size_t i = 0; ok && i < count; i++)
        order[i].key = commands[order[i].index].queue->device_index;
    ok = ok && sort_keyed(order, count);
    for (size_t i = 0; ok && i < count; i++)
        sorted[i] = commands[order[i].index];
    free(order);
    free(ok ? commands : sorted);
    trace->commands.items = ok ? sorted : commands;
    trace->commands.capacity = count;
    return ok;
}

static int64_t find_origin(const HostTrace *trace) {
    int64_t origin = MISSING;
    for (size_t i = 0; i < trace->calls.count; i++)
        origin = is_marker(&trace->calls.items[i]) ? origin : min_known(origin, trace->calls.items[i].start);
    for (size_t i = 0; i < trace->commands.count; i++)
        origin = min_known(origin, trace->commands.items[i].start);
    return origin;
}

static bool finish_run(HostRuns *runs, HostRun *run, bool lacks_rows, const Reading *reading) {
    const Decoding *decoding = runs->decoding;
    HostTrace *trace = &run->loaded->trace;
    run->loaded->origin = find_origin(trace);
    run->lacks_rows |= lacks_rows;
    run->is_partial = run->lacks_rows || trace->lacks_times;
    runs->cached_bytes += trace->commands.count * sizeof(Command) + trace->calls.count * sizeof(HostCall);
    return (trace->has_function_ids || link_calls(trace)) && host_builds_find(trace, run->name->bytes, reading) &&
           choose_commands(decoding, run->loaded->kernel_filter, trace) && number_queues(decoding->context, trace) &&
           sort_commands(trace);
}

static void unload(HostRun *first, size_t count) {
    for (size_t i = 0; i < count; i++) {
        run_release(first[i].loaded);
        first[i].loaded = NULL;
    }
}

static bool start_parts(HostRun *parts, const Text *kernel_filter, HostTraces *traces) {
    unload(parts, parts->parts);
    for (HostRun *run = parts; run < parts + parts->parts; run++) {
        if (!(run->loaded = new_zeroed(LoadedRun)))
            return false;
        *run->loaded = (LoadedRun){.references = 1, .name = run->name, .kernel_filter = kernel_filter};
        if (run->parts > 1 &&
            !intmap_put_pointer(&traces->by_guid, key_of_guid(chars_of_text(run->process.guid)), &run->loaded->trace))
            return false;
    }
    traces->first = &parts->loaded->trace;
    return true;
}

/* All the processes of merged files are read in one pass, since a pass for each would take quadratic time. */
static bool read_parts(HostRuns *runs, HostRun *parts, const Text *kernel_filter, sqtt_error *err) {
    HostTraces traces = {0};
    Tally tally = {0};
    Reading reading = reading_with(runs->decoding, &tally, err);
    bool ok = (start_parts(parts, kernel_filter, &traces) || fail_memory(err)) && read_files(parts, &traces, &reading);
    for (size_t i = 0; ok && i < parts->parts; i++)
        ok = finish_run(runs, &parts[i], traces.first->lacks_lines, &reading) || fail_memory(err);
    if (ok && !parts->has_reported)
        tally_move(runs->tally, &tally);
    parts->has_reported |= ok;
    if (!ok)
        unload(parts, parts->parts);
    tally_clear(&tally);
    intmap_free(&traces.by_guid);
    return ok;
}

LoadedRun *run_load(HostRuns *runs, HostRun *run, const Text *kernel_filter, sqtt_error *err) {
    if (!context_proceed(runs->decoding->context, err))
        return NULL;
    if (!run->loaded || run->loaded->kernel_filter != kernel_filter) {
        if (runs->cached_bytes > CACHE_BYTES)
            host_runs_unload(runs);
        if (!read_parts(runs, run - run->part, kernel_filter, err))
            return NULL;
    }
    run->loaded->references++; // NOLINT(clang-analyzer-core.NullDereference): the run is one of the parts just read
    return run->loaded;
}

void host_runs_unload(HostRuns *runs) {
    unload(runs->items, runs->count);
    runs->cached_bytes = 0;
}

void run_release(LoadedRun *run) {
    if (!run || --run->references)
        return;
    host_trace_free(&run->trace);
    free(run);
}
