#include "source/host/readers.h"

#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/mounts.h"
#include "source/foreign_file.h"

/* A view can be written to run for ever, so the work allowed is in proportion to the file. */
enum { STEPS_PER_CHECK = 10000, FREE_CHECKS = 5000, BYTES_PER_CHECK = 100, MAX_VALUE_BYTES = 64 << 20 };

typedef struct {
    sqlite3 *handle;
    const SideFile *file;
    const Reading *reading;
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

/* What is read of a view. Releases differ in their columns, so each has its spellings with '|' between them. One that
 * the view lacks reads as NULL. */
typedef struct {
    const char *name;
    const char *const *columns; /* ended by NULL */
    int required;               /* how many of the first columns */
    const char *query;          /* over the table `own`, whose columns are c0, c1, ... */
    RowTaker *take;
    bool is_optional;
} View;

static const char *find_column(sqlite3_stmt *all, const char *spellings) {
    for (Chars rest = chars_of_string(spellings); chars_length(rest);) {
        Chars wanted = chars_take_until(&rest, '|');
        for (int i = 0; i < sqlite3_column_count(all); i++)
            if (sqlite3_column_name(all, i) && chars_are(wanted, sqlite3_column_name(all, i)))
                return sqlite3_column_name(all, i);
    }
    return NULL;
}

/* Leaves `sql` empty if the view is optional, and absent. */
static bool make_query(Database *database, const View *view, Buffer *sql) {
    char probe[64];
    sqlite3_stmt *all;
    snprintf(probe, sizeof probe, "SELECT * FROM %s", view->name);
    int outcome = sqlite3_prepare_v2(database->handle, probe, -1, &all, NULL);
    if (outcome != SQLITE_OK)
        return (view->is_optional && outcome == SQLITE_ERROR) || fail_database(database);
    bool ok = true;
    buffer_add_string(sql, "WITH own AS (SELECT ");
    for (int i = 0; ok && view->columns[i]; i++) {
        const char *name = find_column(all, view->columns[i]);
        buffer_format(sql, name ? "%s\"%s\" c%d" : "%s%s c%d", i ? ", " : "", name ? name : "NULL", i);
        if (!name && i < view->required)
            ok = fail(database->reading->err, SQTT_ERROR_FORMAT,
                      "%s: cannot be read as a rocpd database: %s has no column %s", database->file->path, view->name,
                      view->columns[i]);
    }
    buffer_format(sql, " FROM %s) %s", view->name, view->query);
    sqlite3_finalize(all);
    return ok && (!sql->failed || fail_memory(database->reading->err));
}

static bool read_view(Database *database, const View *view, void *into) {
    Buffer sql = {0};
    sqlite3_stmt *statement = NULL;
    bool ok = make_query(database, view, &sql);
    if (ok && sql.length) {
        int outcome = sqlite3_prepare_v2(database->handle, buffer_string(&sql), -1, &statement, NULL);
        while (statement && (outcome = sqlite3_step(statement)) == SQLITE_ROW && --database->rows_left >= 0)
            if ((database->lacks_memory = !view->take(database, statement, into)))
                break;
        ok = outcome == SQLITE_DONE || fail_database(database);
    }
    sqlite3_finalize(statement);
    buffer_free(&sql);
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

enum { HAS_ROCPD = 1, HAS_RPD = 2, HAS_NSIGHT = 4 };

static bool take_signs(Database *database, sqlite3_stmt *row, void *signs) {
    Chars name = chars_at(row, 0);
    (void)database;
    if (chars_are(name, "kernels") || chars_start_with(name, "rocpd_info_"))
        *(unsigned *)signs |= HAS_ROCPD;
    else if (chars_are(name, "rocpd_op"))
        *(unsigned *)signs |= HAS_RPD;
    else if (chars_start_with(name, "CUPTI_"))
        *(unsigned *)signs |= HAS_NSIGHT;
    return true;
}

bool rocpd_recognise(const SideFile *file, const Reading *reading) {
    static const char *const columns[] = {"name", NULL};
    static const View view = {"sqlite_master", columns, 1, "SELECT * FROM own", take_signs, false};
    Database database;
    unsigned signs = 0;
    bool is_read = open_database(&database, file, reading) && read_view(&database, &view, &signs);
    sqlite3_close(database.handle);
    if (!is_read)
        return is_damage(reading->err);
    if (signs & HAS_ROCPD)
        return true;
    const char *what = "is no rocpd database, since it has no table of kernels";
    if (signs & HAS_RPD)
        what = "is a database of rocmProfileData (rpd), which is not read";
    else if (signs & HAS_NSIGHT)
        what = "is a database of Nsight Systems, which is not read";
    return fail(reading->err, SQTT_ERROR_FORMAT, "%s: this %s; " GIVE_KERNEL_TRACE, file->path, what);
}

static bool take_process(Database *database, sqlite3_stmt *row, void *processes) {
    HostProcess process = {intern_chars(database->reading->context, chars_at(row, 0)), integer_at(row, 1)};
    return process.guid && vec_push((HostProcesses *)processes, process);
}

bool rocpd_list_processes(const SideFile *file, HostProcesses *processes, const Reading *reading) {
    static const char *const columns[] = {"guid", "pid", NULL};
    static const View view = {
        "rocpd_info_process", columns, 0, "SELECT c0, min(c1) FROM own WHERE c0 NOT NULL GROUP BY c0 ORDER BY 2, 1",
        take_process,         true};
    Database database;
    bool ok = open_database(&database, file, reading) && read_view(&database, &view, processes);
    sqlite3_close(database.handle);
    return ok;
}

/* NULL for a row of a process that the database does not list, which is counted. */
static HostTrace *trace_of_row(const Database *database, sqlite3_stmt *row, int column, const HostTraces *traces) {
    bool has_guid = sqlite3_column_type(row, column) != SQLITE_NULL;
    HostTrace *trace = has_guid ? trace_of_process(traces, chars_at(row, column)) : traces->first;
    if (!trace)
        tally_add(database->reading->tally, DIAGNOSTIC_SKIPPED_LINE, "%s: there is no process %.*s",
                  database->file->path, CHARS_SHOWN(chars_at(row, column)));
    return trace;
}

/* The second id is the program's own, and usually 0; stack_id is what the CSV files call Correlation_Id. */
enum { NAME, START, STOP, REQUIRED_COLUMNS, GUID = REQUIRED_COLUMNS, THREAD, STACK_ID, OWN_ID, SHARED_COLUMNS };
#define SHARED_NAMES "name", "start", "end", "guid", "tid", "stack_id", "corr_id|correlation_id"
#define EVERY_COLUMN "SELECT * FROM own"

static Command read_command(const Database *database, sqlite3_stmt *row, CommandKind kind) {
    Command command = EMPTY_COMMAND;
    command.kind = kind;
    command.name = intern_chars(database->reading->context, chars_without_prefix(chars_at(row, NAME), "MEMORY_COPY_"));
    command.start = integer_at(row, START);
    command.stop = integer_at(row, STOP);
    command.thread = integer_at(row, THREAD);
    int64_t id = integer_at(row, STACK_ID) > 0 ? integer_at(row, STACK_ID) : integer_at(row, OWN_ID);
    command.correlation = id > 0 ? id : MISSING;
    return command;
}

// clang-format off
static const char *const KERNEL_COLUMNS[] = {
    SHARED_NAMES, "agent_abs_index|agent_absolute_index", "queue_id", "dispatch_id",
    "grid_x", "grid_y", "grid_z", "workgroup_x", "workgroup_y", "workgroup_z",
    "vgpr_count|arch_vgpr_count", "accum_vgpr_count", "sgpr_count", "lds_size|lds_block_size", "scratch_size",
    "kernel_id", "graph_exec_id", "graph_node_id", NULL};
// clang-format on

static bool take_kernel(Database *database, sqlite3_stmt *row, void *traces) {
    enum { AGENT = SHARED_COLUMNS, QUEUE, DISPATCH, FIRST_OF_SHAPE };
    HostTrace *trace = trace_of_row(database, row, GUID, traces);
    if (!trace)
        return true;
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

static const char *const COPY_COLUMNS[] = {SHARED_NAMES, "src_agent_abs_index|src_agent_absolute_index",
                                           "dst_agent_abs_index|dst_agent_absolute_index", "size", NULL};

static bool take_copy(Database *database, sqlite3_stmt *row, void *traces) {
    enum { SOURCE = SHARED_COLUMNS, DESTINATION, BYTES };
    HostTrace *trace = trace_of_row(database, row, GUID, traces);
    Command command = read_command(database, row, COMMAND_COPY);
    if (!trace || !command.name)
        return !trace;
    command.bytes = integer_at(row, BYTES);
    int64_t agent = copying_agent(command.name, integer_at(row, SOURCE), integer_at(row, DESTINATION));
    return (command.queue = host_trace_agent_queue(trace, database->reading->context, agent, MISSING, true)) &&
           host_trace_add_command(trace, command, database->file->path, 0, database->reading);
}

static const char *const CALL_COLUMNS[] = {SHARED_NAMES, "category", "extdata", NULL};

/* A ROCTx range has the name of the function that began it, and its own text in extdata. */
#define CALLS \
    "SELECT coalesce(CASE WHEN c7 LIKE 'MARKER%' AND json_valid(c8) THEN json_extract(c8, '$.message') END, c0), " \
    "c1, c2, c3, c4, c5, c6, c7 FROM own"

static bool take_call(Database *database, sqlite3_stmt *row, void *traces) {
    HostTrace *trace = trace_of_row(database, row, GUID, traces);
    if (!trace)
        return true;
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

static const char *const AGENT_COLUMNS[] = {"absolute_index", "extdata", "guid", NULL};

#define OF_AGENT(key) ", json_extract(c1, '$." key "')"
#define AGENTS \
    "SELECT c0" OF_AGENT("id.handle") OF_AGENT("name") OF_AGENT("num_shader_banks") OF_AGENT("cu_count") \
        OF_AGENT("cu_per_simd_array") OF_AGENT("simd_per_cu") OF_AGENT("max_waves_per_simd") \
            OF_AGENT("lds_size_in_kb") OF_AGENT("wave_front_size") \
                OF_AGENT("product_name") ", c2 FROM own WHERE json_valid(c1)"

static bool take_agent(Database *database, sqlite3_stmt *row, void *traces) {
    HostTrace *trace = trace_of_row(database, row, sqlite3_column_count(row) - 1, traces);
    if (!trace)
        return true;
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
                   integer_at(row, 9),
                   NULL};
    if (chars_length(chars_at(row, 10)) &&
        !(agent.product = intern_chars(database->reading->context, chars_at(row, 10))))
        return false;
    return device && agent.architecture && (agent.simds_per_cu <= 0 || vec_push(&trace->agents, agent));
}

bool rocpd_read(const HostTraces *traces, const SideFile *file, const Reading *reading) {
    static const View views[] = {{"kernels", KERNEL_COLUMNS, REQUIRED_COLUMNS, EVERY_COLUMN, take_kernel, false},
                                 {"memory_copies", COPY_COLUMNS, REQUIRED_COLUMNS, EVERY_COLUMN, take_copy, true},
                                 {"regions", CALL_COLUMNS, REQUIRED_COLUMNS, CALLS, take_call, true},
                                 {"rocpd_info_agent", AGENT_COLUMNS, 0, AGENTS, take_agent, true}};
    Database database;
    bool ok = open_database(&database, file, reading);
    for (size_t i = 0; ok && i < COUNT_OF(views); i++)
        ok = read_view(&database, &views[i], (void *)traces);
    sqlite3_close(database.handle);
    return ok;
}
