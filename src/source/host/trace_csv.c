/* rocprofv3's kernel, memory-copy and API traces in CSV. */
#include "format/csv.h"
#include "source/host/readers.h"

/* Every list of columns begins with these, and that of agents has its own up to GUID. */
enum { START, STOP, NAME, REQUIRED_COLUMNS, GUID = REQUIRED_COLUMNS, THREAD, CORRELATION, SHARED_COLUMNS };
#define SHARED_NAMES(name) "Start_Timestamp", "End_Timestamp", name, "Guid", "Thread_Id", "Correlation_Id"

/* "Agent 2", or in older releases "2". */
static int64_t agent_number(const Csv *csv, int column) {
    int64_t number;
    return chars_to_integer(chars_final_digits(chars_trim(csv_chars(csv, column))), &number) ? number : MISSING;
}

static Command read_command(Csv *csv, CommandKind kind) {
    Command command = EMPTY_COMMAND;
    command.kind = kind;
    command.start = csv_timestamp(csv, START);
    command.stop = csv_timestamp(csv, STOP);
    command.thread = csv_integer(csv, THREAD);
    command.correlation = csv_integer(csv, CORRELATION);
    return command;
}

static bool add_command(HostTrace *trace, const Csv *csv, Command command) {
    return command.queue &&
           host_trace_add_command(trace, command, csv->file->name, csv->file->line_number, csv->file->reading);
}

enum { KIND = SHARED_COLUMNS, AGENT, QUEUE, DISPATCH, FIRST_OF_SHAPE };

/* From FIRST_OF_SHAPE on, in the order of LaunchShape. */
static const char *const KERNEL_COLUMNS[] = {SHARED_NAMES("Kernel_Name"),
                                             "Kind",
                                             "Agent_Id",
                                             "Queue_Id",
                                             "Dispatch_Id",
                                             "Grid_Size_X",
                                             "Grid_Size_Y",
                                             "Grid_Size_Z",
                                             "Workgroup_Size_X",
                                             "Workgroup_Size_Y",
                                             "Workgroup_Size_Z",
                                             "VGPR_Count",
                                             "Accum_VGPR_Count",
                                             "SGPR_Count",
                                             "LDS_Block_Size|Group_Segment_Size",
                                             "Scratch_Size|Private_Segment_Size",
                                             "Kernel_Id",
                                             "Graph_Exec_Id",
                                             "Graph_Node_Id",
                                             NULL};

static bool add_kernel(HostTrace *trace, Csv *csv) {
    Command command = read_command(csv, COMMAND_KERNEL);
    int64_t sizes[SHAPE_SIZES], queue = csv_integer(csv, QUEUE);
    for (int i = 0; i < SHAPE_SIZES; i++)
        sizes[i] = csv_integer(csv, FIRST_OF_SHAPE + i);
    command.dispatch = csv_integer(csv, DISPATCH);
    /* As in a row of totals that someone added. */
    csv->is_row_bad |= !chars_length(csv_chars(csv, NAME)) && !chars_are(csv_chars(csv, KIND), "KERNEL_DISPATCH");
    if (!csv_accept_row(csv))
        return true;
    if (!(command.name = csv_text(csv, NAME)) &&
        !(command.name = text_file_intern(csv->file, chars_of_string("(unknown kernel)"))))
        return false;
    command.queue = host_trace_agent_queue(trace, csv->file->reading->context, agent_number(csv, AGENT), queue, false);
    return (command.shape = host_trace_shape(trace, sizes)) && add_command(trace, csv, command);
}

enum { SOURCE_AGENT = SHARED_COLUMNS, DESTINATION_AGENT, BYTES };

static const char *const COPY_COLUMNS[] = {SHARED_NAMES("Direction"), "Source_Agent_Id", "Destination_Agent_Id",
                                           "Bytes", NULL};

static bool add_copy(HostTrace *trace, Csv *csv) {
    Command command = read_command(csv, COMMAND_COPY);
    command.bytes = csv_integer(csv, BYTES);
    csv->is_row_bad |= !chars_length(csv_chars(csv, NAME));
    if (!csv_accept_row(csv))
        return true;
    if (!(command.name =
              text_file_intern(csv->file, chars_without_prefix(chars_trim(csv_chars(csv, NAME)), "MEMORY_COPY_"))))
        return false;
    int64_t agent = copying_agent(command.name, agent_number(csv, SOURCE_AGENT), agent_number(csv, DESTINATION_AGENT));
    command.queue = host_trace_agent_queue(trace, csv->file->reading->context, agent, MISSING, true);
    return add_command(trace, csv, command);
}

enum { CATEGORY = SHARED_COLUMNS };

static const char *const CALL_COLUMNS[] = {SHARED_NAMES("Function"), "Domain", NULL};

static bool add_call(HostTrace *trace, Csv *csv) {
    Command times = read_command(csv, COMMAND_OTHER);
    HostCall call = {.name = csv_text(csv, NAME),
                     .api = api_of_category(csv->file->reading->context, chars_trim(csv_chars(csv, CATEGORY))),
                     .start = times.start,
                     .stop = times.stop,
                     .thread = times.thread,
                     .id = times.correlation};
    csv->is_row_bad |= !call.name || call.start == MISSING || call.stop < call.start;
    return !csv_accept_row(csv) || (call.api && host_trace_add_call(trace, call));
}

static const char *const AGENT_COLUMNS[] = {"Agent_Type",
                                            "Name",
                                            "Logical_Node_Id",
                                            "Guid",
                                            "Num_Shader_Banks",
                                            "Cu_Count",
                                            "Cu_Per_Simd_Array",
                                            "Simd_Per_Cu",
                                            "Max_Waves_Per_Simd",
                                            "Lds_Size_In_Kb",
                                            "Wave_Front_Size",
                                            "Product_Name",
                                            NULL};

static bool add_agent(HostTrace *trace, Csv *csv) {
    Agent agent = {csv_text(csv, 1),     csv_integer(csv, 2), MISSING,
                   csv_integer(csv, 4),  csv_integer(csv, 5), csv_integer(csv, 6),
                   csv_integer(csv, 7),  csv_integer(csv, 8), csv_integer(csv, 9),
                   csv_integer(csv, 10), csv_text(csv, 11)};
    return !csv_accept_row(csv) || !chars_are(chars_trim(csv_chars(csv, 0)), "GPU") || vec_push(&trace->agents, agent);
}

static const struct {
    const char *const *columns;
    bool (*add)(HostTrace *trace, Csv *csv);
} KINDS[FILE_KIND_COUNT] = {[FILE_KERNEL_TRACE] = {KERNEL_COLUMNS, add_kernel},
                            [FILE_COPY_TRACE] = {COPY_COLUMNS, add_copy},
                            [FILE_API_TRACE] = {CALL_COLUMNS, add_call},
                            [FILE_AGENTS] = {AGENT_COLUMNS, add_agent}};

bool trace_csv_list_processes(const SideFile *file, HostProcesses *processes, const Reading *reading) {
    TextFile text;
    Csv csv;
    const Text *last = NULL;
    text_file_open(&text, file->source, file->path, reading);
    csv_open(&csv, &text, KINDS[file->kind].columns, REQUIRED_COLUMNS);
    while (csv.places[GUID] != NO_FIELD && csv_next(&csv)) {
        Chars guid = chars_trim(csv_chars(&csv, GUID));
        if (!chars_length(guid) || (last && chars_are(guid, last->bytes)))
            continue;
        if ((last = text_file_intern(&text, guid)) && !vec_push(processes, (HostProcess){last, MISSING}))
            text_file_fail_memory(&text);
    }
    csv_close(&csv);
    return text_file_close(&text);
}

bool trace_csv_read(const HostTraces *traces, const SideFile *file, const Reading *reading) {
    TextFile text;
    Csv csv;
    text_file_open(&text, file->source, file->path, reading);
    csv_open(&csv, &text, KINDS[file->kind].columns, REQUIRED_COLUMNS);
    int64_t banner_lines = text.skipped_lines;
    while (csv_next(&csv)) {
        HostTrace *trace =
            traces->by_guid.count ? trace_of_process(traces, chars_trim(csv_chars(&csv, GUID))) : traces->first;
        if (!trace)
            text_file_skip(&text, csv.line);
        else if (!KINDS[file->kind].add(trace, &csv))
            text_file_fail_memory(&text);
    }
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): a process can be unknown, but the first is always there
    traces->first->lacks_lines |= text.skipped_lines > banner_lines;
    csv_close(&csv);
    return text_file_close(&text);
}
