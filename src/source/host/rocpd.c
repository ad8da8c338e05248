#include "source/host/rocpd.h"

#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/mounts.h"

/* A view can be written to run for ever, so the work allowed is in proportion to the file. */
enum { STEPS_PER_CHECK = 10000, FREE_CHECKS = 5000, BYTES_PER_CHECK = 100, MAX_VALUE_BYTES = 64 << 20 };

typedef struct {
    sqlite3 *handle;
    const SideFile *file;
    const Reading *reading;
    const Text *guid;
    int64_t checks_left, rows_left;
    bool lacks_memory;
} Database;

static int should_stop(void *data) {
    Database *database = data;
    return --database->checks_left < 0 || atomic_load(&database->reading->context->interrupted);
}

static bool fail_database(const Database *database) {
    sqtt_error *err = database->reading->err;
    if (database->lacks_memory || !database->handle)
        return fail_memory(err);
    /* A damaged size in a file also makes SQLite say so. */
    if (sqlite3_errcode(database->handle) == SQLITE_NOMEM)
        return fail(err, SQTT_ERROR_FORMAT, "%s: the database is damaged, or there is not enough memory to read it",
                    database->file->path);
    return context_proceed(database->reading->context, err) &&
           fail(err, SQTT_ERROR_FORMAT, "%s: cannot be read as a rocpd database: %s", database->file->path,
                database->checks_left < 0 || database->rows_left < 0
                    ? "its views do far more work than its size explains"
                    : sqlite3_errmsg(database->handle));
}

/* Unless there is a log of recent changes to read, `immutable` keeps SQLite from making files beside the input. */
static void make_uri(Buffer *uri, const char *path) {
    buffer_format(uri, "%s-wal", path);
    bool has_log = !access(buffer_string(uri), F_OK);
    uri->length = 0;
    buffer_add_string(uri, *path == '/' ? "file://" : "file:");
    for (; *path; path++)
        buffer_format(uri, strchr("%?#", *path) ? "%%%02X" : "%c", *path);
    buffer_add_string(uri, has_log ? "?mode=ro" : "?immutable=1");
}

static bool open_database(Database *database, const SideFile *file, const Reading *reading) {
    struct stat status;
    *database = (Database){.file = file, .reading = reading};
    int descriptor = open_regular(file->mount, file->source, reading->err);
    if (descriptor < 0)
        return false;
    database->rows_left = fstat(descriptor, &status) ? 0 : status.st_size;
    database->checks_left = FREE_CHECKS + database->rows_left / BYTES_PER_CHECK;
    close(descriptor);
    Buffer uri = {0};
    make_uri(&uri, mounted_path(file->mount, file->source, &(Path){{0}}));
    const char *name = buffer_string(&uri);
    database->lacks_memory = uri.failed;
    bool ok =
        !uri.failed && sqlite3_open_v2(name, &database->handle,
                                       SQLITE_OPEN_READONLY | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, NULL) == SQLITE_OK;
    buffer_free(&uri);
    if (!ok)
        return fail_database(database);
    sqlite3_db_config(database->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
    sqlite3_limit(database->handle, SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES);
    sqlite3_progress_handler(database->handle, STEPS_PER_CHECK, should_stop, database);
    return true;
}

/* Gives false if memory ran out. */
typedef bool RowTaker(Database *database, sqlite3_stmt *row, void *into);

/* An optional query may name views and columns that an older schema lacks. ?1 is the guid. */
static bool query(Database *database, const char *sql, bool is_optional, RowTaker *take, void *into) {
    sqlite3_stmt *statement;
    int outcome = sqlite3_prepare_v2(database->handle, sql, -1, &statement, NULL);
    if (outcome != SQLITE_OK)
        return (is_optional && outcome == SQLITE_ERROR) || fail_database(database);
    if (database->guid)
        sqlite3_bind_text(statement, 1, database->guid->bytes, (int)database->guid->length, SQLITE_STATIC);
    while ((outcome = sqlite3_step(statement)) == SQLITE_ROW && --database->rows_left >= 0)
        if ((database->lacks_memory = !take(database, statement, into)))
            break;
    bool ok = outcome == SQLITE_DONE || fail_database(database);
    sqlite3_finalize(statement);
    return ok;
}

static int64_t integer_at(sqlite3_stmt *row, int column) {
    int64_t value = sqlite3_column_type(row, column) == SQLITE_INTEGER ? sqlite3_column_int64(row, column) : MISSING;
    return value < 0 || value > MAX_CYCLE ? MISSING : value;
}

static Chars chars_at(sqlite3_stmt *row, int column) {
    const char *text = (const char *)sqlite3_column_text(row, column);
    return text ? (Chars){text, text + sqlite3_column_bytes(row, column)} : chars_of_string("(unknown)");
}

static bool take_process(Database *database, sqlite3_stmt *row, void *processes) {
    RocpdProcess process = {intern_chars(database->reading->context, chars_at(row, 0)), integer_at(row, 1)};
    return process.guid && vec_push((RocpdProcesses *)processes, process);
}

bool rocpd_list_processes(const SideFile *file, RocpdProcesses *processes, const Reading *reading) {
    Database database;
    bool ok = open_database(&database, file, reading) &&
              query(&database, "SELECT guid, min(pid) FROM rocpd_info_process GROUP BY guid ORDER BY 2, 1", true,
                    take_process, processes);
    sqlite3_close(database.handle);
    return ok;
}

/* corr_id is the program's own, and usually 0; stack_id is what the CSV files call Correlation_Id. */
enum { NAME, START, STOP, THREAD, CORRELATION, SHARED_COLUMNS };
#define SELECT(columns, view) \
    "SELECT name, start, \"end\", tid, coalesce(nullif(stack_id, 0), nullif(corr_id, 0)), " columns " FROM " view \
    " WHERE ?1 IS NULL OR guid = ?1"

static Command read_command(const Database *database, sqlite3_stmt *row, CommandKind kind) {
    Command command = EMPTY_COMMAND;
    command.kind = kind;
    command.name = intern_chars(database->reading->context, chars_without_prefix(chars_at(row, NAME), "MEMORY_COPY_"));
    command.start = integer_at(row, START);
    command.stop = integer_at(row, STOP);
    command.thread = integer_at(row, THREAD);
    command.correlation = integer_at(row, CORRELATION);
    return command;
}

#define KERNELS \
    SELECT("agent_abs_index, queue_id, dispatch_id, grid_x, grid_y, grid_z, workgroup_x, workgroup_y, workgroup_z, " \
           "vgpr_count, accum_vgpr_count, sgpr_count, lds_size, scratch_size", \
           "kernels")

static bool take_kernel(Database *database, sqlite3_stmt *row, void *trace) {
    enum { AGENT = SHARED_COLUMNS, QUEUE, DISPATCH, FIRST_OF_SHAPE };
    Command command = read_command(database, row, COMMAND_KERNEL);
    int64_t sizes[SHAPE_SIZES];
    for (int i = 0; i < SHAPE_SIZES; i++)
        sizes[i] = integer_at(row, FIRST_OF_SHAPE + i);
    command.dispatch = integer_at(row, DISPATCH);
    command.queue = host_trace_agent_queue(trace, database->reading->context, integer_at(row, AGENT),
                                           integer_at(row, QUEUE), false);
    return command.name && command.queue && (command.shape = host_trace_shape(trace, sizes)) &&
           host_trace_add_command(trace, command, database->file->path, 0, database->reading);
}

#define COPIES SELECT("src_agent_abs_index, dst_agent_abs_index, size", "memory_copies")

static bool take_copy(Database *database, sqlite3_stmt *row, void *trace) {
    enum { SOURCE = SHARED_COLUMNS, DESTINATION, BYTES };
    Command command = read_command(database, row, COMMAND_COPY);
    if (!command.name)
        return false;
    command.bytes = integer_at(row, BYTES);
    int64_t agent = copying_agent(command.name, integer_at(row, SOURCE), integer_at(row, DESTINATION));
    return (command.queue = host_trace_agent_queue(trace, database->reading->context, agent, MISSING, true)) &&
           host_trace_add_command(trace, command, database->file->path, 0, database->reading);
}

#define CALLS SELECT("category", "regions")

static bool take_call(Database *database, sqlite3_stmt *row, void *trace) {
    Command times = read_command(database, row, COMMAND_OTHER);
    HostCall call = {.name = times.name,
                     .api = api_of_category(database->reading->context, chars_at(row, SHARED_COLUMNS)),
                     .start = times.start,
                     .stop = times.stop,
                     .thread = times.thread,
                     .id = times.correlation};
    if (!call.name || !call.api)
        return false;
    if (call.start != MISSING && call.stop >= call.start)
        return host_trace_add_call(trace, call);
    tally_add(database->reading->tally, DIAGNOSTIC_SKIPPED_LINE, "%s: a call of %.80s has no valid times",
              database->file->path, call.name->bytes);
    return true;
}

#define OF_AGENT(key) ", json_extract(extdata, '$." key "')"
#define AGENTS \
    "SELECT absolute_index" OF_AGENT("id.handle") OF_AGENT("name") OF_AGENT("num_shader_banks") OF_AGENT("cu_count") \
        OF_AGENT("cu_per_simd_array") OF_AGENT("simd_per_cu") OF_AGENT("max_waves_per_simd") \
            OF_AGENT("lds_size_in_kb") OF_AGENT( \
                "wave_front_size") " FROM rocpd_info_agent WHERE json_valid(extdata) AND (?1 IS NULL OR guid = ?1)"

static bool take_agent(Database *database, sqlite3_stmt *row, void *into) {
    HostTrace *trace = into;
    const Text *device = intern_format(database->reading->context, "Agent %lld", (long long)integer_at(row, 0));
    for (size_t i = 0; i < trace->queues.count; i++)
        if (trace->queues.items[i]->device == device)
            trace->queues.items[i]->agent_handle = integer_at(row, 1);
    Agent agent = {intern_chars(database->reading->context, chars_at(row, 2)),
                   integer_at(row, 0),
                   integer_at(row, 1),
                   integer_at(row, 3),
                   integer_at(row, 4),
                   integer_at(row, 5),
                   integer_at(row, 6),
                   integer_at(row, 7),
                   integer_at(row, 8),
                   integer_at(row, 9)};
    return device && agent.architecture && (agent.simds_per_cu <= 0 || vec_push(&trace->agents, agent));
}

bool rocpd_read(HostTrace *trace, const SideFile *file, const Text *guid, const Reading *reading) {
    Database database;
    bool ok = open_database(&database, file, reading);
    database.guid = guid;
    ok = ok && query(&database, KERNELS, false, take_kernel, trace) &&
         query(&database, COPIES, true, take_copy, trace) && query(&database, CALLS, true, take_call, trace) &&
         query(&database, AGENTS, true, take_agent, trace);
    sqlite3_close(database.handle);
    return ok;
}
