/* capture:commands() and capture:calls() */
#include "query/host_queries.h"

const char *const COMMAND_KIND_NAMES[COMMAND_KIND_COUNT] = {"kernel", "copy", "other"};

typedef struct {
    QueryOptions query;
    bool idle;      /* put the gaps between commands */
    bool per_queue; /* take the unions queue by queue */
} CommandOptions;

typedef struct {
    const Text *run, *kind, *name, *operation;
    const Queue *queue; /* NULL in a gap of a whole device */
    const Text *device;
    const Command *command;
    const LaunchShape *shape;
    const HostCall *call;
    int64_t start, stop, duration_ns, busy_ns, idle_ns, delay_ns;
} CommandRow;

typedef struct {
    const Text *run, *status, *group;
    const HostCall *call;
    int64_t duration_ns, id, correlation;
} CallRow;

typedef struct {
    CaptureScan base;
    size_t next_run, next_item;
    LoadedRun *run;
    uint32_t *order; /* NULL for the run's own */
    const Text *kinds[COMMAND_KIND_COUNT], *idle_kind, *idle_name;
    int64_t unit, reached; /* the device or queue in hand, and where its union ends so far */
    IntMap operations;
    union {
        CommandRow commands[BATCH_ROWS];
        CallRow calls[BATCH_ROWS];
    };
} RunScan;

static void close_run(Scan *scan) {
    RunScan *self = (RunScan *)scan;
    run_release(self->run);
    free(self->order);
    intmap_free(&self->operations);
    self->run = NULL;
    self->order = NULL;
}

static Step next_run(RunScan *self, sqtt_error *err) {
    Capture *capture = self->base.cursor.capture;
    close_run(&self->base.base.scan);
    if (!capture_list_runs(capture, err))
        return STEP_FAILED;
    while (self->next_run < capture->runs.count) {
        HostRun *run = capture->runs.items[self->next_run++];
        self->next_item = 0;
        self->unit = -1;
        if (conditions_allow(&self->base.filter.where, "run", text_cell(run->name))) {
            self->run = capture_load_run(capture, run, err);
            if (run->lacks_rows)
                self->base.base.scan.gaps |= LACKS_ROWS;
            return self->run ? STEP_MORE : STEP_FAILED;
        }
    }
    return STEP_END;
}

uint32_t *commands_by_queue(const HostTrace *trace) {
    uint32_t *order = new_array(uint32_t, trace->commands.count), *next = new_array(uint32_t, trace->queues.count);
    for (size_t i = 0; order && next && i < trace->commands.count; i++)
        next[trace->commands.items[i].queue->index + 1]++;
    for (size_t i = 1; order && next && i < trace->queues.count; i++)
        next[i] += next[i - 1];
    for (size_t i = 0; order && next && i < trace->commands.count; i++)
        order[next[trace->commands.items[i].queue->index]++] = (uint32_t)i;
    bool ok = order && next;
    free(next);
    if (!ok)
        free(order);
    return ok ? order : NULL;
}

static bool prepare_commands(RunScan *self, Context *context) {
    bool ok = (self->idle_kind = intern_string(context, "idle")) && (self->idle_name = intern_string(context, "Idle"));
    for (int kind = 0; ok && kind < COMMAND_KIND_COUNT; kind++)
        ok = (self->kinds[kind] = intern_string(context, COMMAND_KIND_NAMES[kind])) != NULL;
    return ok && (!((const CommandOptions *)self->base.options)->per_queue ||
                  (self->order = commands_by_queue(&self->run->trace)));
}

static const Text *describe(RunScan *self, const Command *command) {
    if (command->bytes == MISSING)
        return command->name;
    uint64_t key = hash_integer(command->name->id) + (uint64_t)command->bytes;
    const Text *text = intmap_get_pointer(&self->operations, key);
    if (!text && (text = intern_format(self->base.cursor.capture->context, "%s of %lld bytes", command->name->bytes,
                                       (long long)command->bytes)))
        (void)intmap_put_pointer(&self->operations, key, text); /* at worst, made again */
    return text;
}

static inline void fill_row(const RunScan *self, const Command *command, CommandRow *row) {
    bool is_timed = command->start != MISSING;
    row->run = self->run->name;
    row->kind = self->kinds[command->kind];
    row->name = command->name;
    row->queue = command->queue;
    row->device = command->queue->device;
    row->command = command;
    row->shape = command->shape;
    row->call = call_of(self->run, command);
    row->start = command->start;
    row->stop = command->stop;
    row->duration_ns = is_timed ? command->stop - command->start : MISSING;
    row->busy_ns = is_timed ? max_i64(0, command->stop - max_i64(command->start, self->reached)) : MISSING;
    row->idle_ns = is_timed ? max_i64(0, command->start - self->reached) : MISSING;
    row->delay_ns = command->queued == MISSING ? MISSING : command->start - command->queued;
}

static inline CommandRow gap_before(const RunScan *self, const Command *command) {
    int64_t start = min_i64(self->reached, command->start);
    return (CommandRow){.run = self->run->name,
                        .kind = self->idle_kind,
                        .name = self->idle_name,
                        .operation = self->idle_name,
                        .queue = self->order ? command->queue : NULL,
                        .device = command->queue->device,
                        .start = start,
                        .stop = command->start,
                        .duration_ns = command->start - start,
                        .idle_ns = MISSING,
                        .delay_ns = MISSING};
}

static Step produce_commands(Scan *scan, sqtt_error *err) {
    RunScan *self = (RunScan *)scan;
    if (!self->run || self->next_item == self->run->trace.commands.count) {
        Step step = next_run(self, err);
        if (step != STEP_MORE)
            return step;
        if (!prepare_commands(self, scan->table->context))
            return step_out_of_memory(err);
    }
    const HostTrace *trace = &self->run->trace;
    bool with_gaps = ((const CommandOptions *)self->base.options)->idle,
         wants_operation = struct_scan_wants(scan, "operation");
    size_t count = 0;
    for (; count + 2 <= BATCH_ROWS && self->next_item < trace->commands.count; self->next_item++) {
        const Command *command = &trace->commands.items[self->order ? self->order[self->next_item] : self->next_item];
        int64_t unit = self->order ? command->queue->index : command->queue->device_index;
        self->reached = unit == self->unit ? self->reached : self->run->origin;
        self->unit = unit;
        if (with_gaps && command->start == MISSING)
            continue;
        if (with_gaps)
            self->commands[count++] = gap_before(self, command);
        fill_row(self, command, &self->commands[count]);
        if (wants_operation && !(self->commands[count].operation = describe(self, command)))
            return step_out_of_memory(err);
        count++;
        self->reached = max_i64(self->reached, command->stop);
    }
    return struct_scan_offer(scan, self->commands, count);
}

/* Scripts can ask the schema whether the busy time is partial before any row is read, so the runs are read here. */
static Table *mark_if_partial(Table *table, Capture *capture, sqtt_error *err) {
    bool ok = table && capture_list_runs(capture, err), is_partial = false;
    for (size_t i = 0; ok && i < capture->runs.count; i++) {
        HostRun *run = capture->runs.items[i];
        LoadedRun *loaded = run->has_reported ? NULL : capture_load_run(capture, run, err);
        ok = loaded || run->has_reported;
        is_partial |= run->is_partial;
        run_release(loaded);
    }
    if (ok && is_partial)
        table_note_gaps(table, LACKS_TERMS);
    return table_if(table, ok);
}

static Table *query_commands(Capture *capture, const QueryOptions *options, sqtt_error *err) {
#define OF_SHAPE(member) FIELD_VIA(INTEGER, CommandRow, shape, member)
    static const Field fields[] = {
        FIELD(INTEGER, CommandRow, duration_ns),
        FIELD(TEXT, CommandRow, operation),
        FIELD(TEXT, CommandRow, kind),
        FIELD(TEXT, CommandRow, name),
        FIELD(TEXT, CommandRow, run),
        FIELD(TEXT, CommandRow, device),
        FIELD_VIA_AS("queue", TEXT, CommandRow, queue, name),
        FIELD(INTEGER, CommandRow, start),
        FIELD(INTEGER, CommandRow, stop),
        TOTAL(CommandRow, busy_ns),
        FIELD(INTEGER, CommandRow, idle_ns),
        FIELD(INTEGER, CommandRow, delay_ns),
        FIELD_VIA(INTEGER, CommandRow, command, bytes),
        FIELD_VIA(INTEGER, CommandRow, command, thread),
        FIELD_VIA_AS("call", TEXT, CommandRow, call, name),
        FIELD_VIA_AS("call_start", INTEGER, CommandRow, call, start),
        FIELD_VIA_AS("call_source", TEXT, CommandRow, call, source),
        FIELD_VIA(INTEGER, CommandRow, command, correlation),
        FIELD_VIA(INTEGER, CommandRow, command, dispatch),
        OF_SHAPE(grid_x),
        OF_SHAPE(grid_y),
        OF_SHAPE(grid_z),
        OF_SHAPE(workgroup_x),
        OF_SHAPE(workgroup_y),
        OF_SHAPE(workgroup_z),
        OF_SHAPE(vgprs),
        OF_SHAPE(agprs),
        OF_SHAPE(sgprs),
        OF_SHAPE(lds_bytes),
        OF_SHAPE(scratch_bytes),
        FIELD_VIA(TEXT, CommandRow, shape, build),
        FIELD_VIA_AS("shape", TEXT, CommandRow, shape, label),
        OF_SHAPE(kernel_id),
        OF_SHAPE(graph),
        OF_SHAPE(node),
    };
    static const StructSource source = CAPTURE_SOURCE(RunScan, CommandRow, fields, produce_commands, close_run);
    return mark_if_partial(capture_table(capture, &source, options, sizeof(CommandOptions), err), capture, err);
}

const Query QUERY_COMMANDS = {
    "commands", query_commands,
    OPTIONS(CommandOptions, FLAG_OPTION(CommandOptions, idle), FLAG_OPTION(CommandOptions, per_queue))};

static Step produce_calls(Scan *scan, sqtt_error *err) {
    RunScan *self = (RunScan *)scan;
    Step step = self->run && self->next_item < self->run->trace.calls.count ? STEP_MORE : next_run(self, err);
    if (step != STEP_MORE)
        return step;
    const HostTrace *trace = &self->run->trace;
    size_t count = 0;
    for (; count < BATCH_ROWS && self->next_item < trace->calls.count; count++) {
        const HostCall *call = &trace->calls.items[self->next_item++];
        self->calls[count] = (CallRow){.run = self->run->name,
                                       .status = is_marker(call) ? NULL : call->detail,
                                       .group = is_marker(call) ? call->detail : NULL,
                                       .call = call,
                                       .duration_ns = call->start == MISSING ? MISSING : call->stop - call->start,
                                       .id = trace->has_function_ids ? call->id : MISSING,
                                       .correlation = trace->has_function_ids ? MISSING : call->id};
    }
    return struct_scan_offer(scan, self->calls, count);
}

static Table *query_calls(Capture *capture, const QueryOptions *options, sqtt_error *err) {
    static const Field fields[] = {
        FIELD_VIA(TEXT, CallRow, call, name),
        FIELD_VIA(TEXT, CallRow, call, api),
        FIELD_VIA(INTEGER, CallRow, call, thread),
        FIELD_VIA(INTEGER, CallRow, call, start),
        FIELD_VIA(INTEGER, CallRow, call, stop),
        FIELD(INTEGER, CallRow, duration_ns),
        FIELD(INTEGER, CallRow, id),
        FIELD(INTEGER, CallRow, correlation),
        FIELD(TEXT, CallRow, status),
        FIELD(TEXT, CallRow, group),
        FIELD_VIA(TEXT, CallRow, call, source),
        FIELD(TEXT, CallRow, run),
    };
    static const StructSource source = CAPTURE_SOURCE(RunScan, CallRow, fields, produce_calls, close_run);
    return capture_table(capture, &source, options, sizeof *options, err);
}

const Query QUERY_CALLS = {"calls", query_calls, NO_OPTIONS};
