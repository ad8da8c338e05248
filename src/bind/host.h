/* The inside of include/sqtt/host.h. The command line itself is in lua/sqtt/cli. */
#pragma once

#include "bind/bind.h"
#include "sqtt/host.h"

typedef struct {
    sqtt_sink *sink;
    void *data;
    int columns; /* 0 unless it is a terminal */
} Channel;

typedef struct {
    const char *name;
    lua_CFunction function;
    void *data;
} Registration;

struct sqtt_host {
    lua_State *_Atomic state; /* these two exist only during a run, or from host_start to host_stop */
    Context *context;
    VEC(Registration) registrations;
    Arena names;
    size_t memory_cap;
    Channel channels[2];
    sqtt_line_reader *read_line;
    void *reader_data;
    lua_State *reading_thread; /* set while read_line runs; its stack has the completer at index 2 */

    uint64_t instruction_cap, instructions;
    bool is_exiting;
    int exit_status;          /* given to os.exit, or that of the last error */
    sqtt_status error_status; /* of the last error */

    int64_t progress_bytes, progress_start, progress_due; /* the times are in milliseconds */
    bool is_mid_line;                                     /* so a progress line would erase what a script wrote */
    bool shows_progress;
};

/* For a state that lasts over many calls, in place of a fresh one for each run. It has `module` loaded. */
bool host_start(sqtt_host *host, Context *context, const char *module, sqtt_error *err);
/* Calls a function in protected mode, with `data` as its one argument. */
bool host_call(sqtt_host *host, lua_CFunction function, const void *data, sqtt_error *err);
void host_stop(sqtt_host *host);

/* Writes to a channel, first erasing the progress line. */
bool host_write(sqtt_host *host, sqtt_stream stream, const char *bytes, size_t length);
/* Sets the hook as the caps and any pending stop require. */
void host_arm_hook(sqtt_host *host, lua_State *L);
/* A message handler: gives a string that names the script's file, and sets `exit_status`. */
int host_describe_error(lua_State *L);

/* host_library.c: pushes the module "sqtt.host". */
void push_host_library(lua_State *L);

static inline sqtt_host *host_of(lua_State *L) {
    return *(sqtt_host **)lua_getextraspace(L);
}
