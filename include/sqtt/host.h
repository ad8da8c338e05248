/* Running reports from C. A host does everything that the sqttlua command does; the command is a
 * client of this header. Scripts are trusted code: the caps guard against mistakes, not against attacks.
 * A host belongs to one thread at a time. */
#ifndef SQTT_HOST_H
#define SQTT_HOST_H

#include <stdbool.h>
#include <stddef.h>

#include "sqtt/error.h"

SQTT_BEGIN_DECLARATIONS

struct lua_State;
typedef struct sqtt_host sqtt_host;

typedef enum sqtt_exit_status {
    SQTT_EXIT_DONE = 0,
    SQTT_EXIT_ERROR = 1, /* bad input, a script error, a failed write, or a cap */
    SQTT_EXIT_USAGE = 2,
    SQTT_EXIT_CHECK_FAILED = 3
} sqtt_exit_status;

typedef enum sqtt_stream {
    SQTT_RESULTS, /* what the command writes to stdout, including print and io.write */
    SQTT_MESSAGES /* errors, warnings, notes and progress */
} sqtt_stream;

/* Takes all the bytes and gives true, or sets errno and gives false. */
typedef bool sqtt_sink(void *data, const char *bytes, size_t length);
/* Gives one line without its newline, valid until the next call; NULL at the end of input. */
typedef const char *sqtt_line_reader(void *data, const char *prompt);

/* NULL if memory ran out. Until it has sinks, a host discards its output. */
SQTT_API sqtt_host *sqtt_host_new(void);
SQTT_API void sqtt_host_free(sqtt_host *host);

SQTT_API void sqtt_host_set_sink(sqtt_host *host, sqtt_stream stream, sqtt_sink *sink, void *data);
/* Says that a stream is a terminal of that many columns, which turns on colour and progress. 0 for none. */
SQTT_API void sqtt_host_set_terminal(sqtt_host *host, sqtt_stream stream, int columns);
/* The REPL reads through this. */
SQTT_API void sqtt_host_set_line_reader(sqtt_host *host, sqtt_line_reader *reader, void *data);

/* Caps Lua's heap plus the Tables, Profiles and names that scripts hold; not the buffers for reading files. */
SQTT_API void sqtt_host_limit_memory(sqtt_host *host, size_t bytes);
/* Caps the Lua instructions of each run. For both caps, 0 is none. */
SQTT_API void sqtt_host_limit_instructions(sqtt_host *host, uint64_t count);

/* Makes a lua_CFunction a global of every script. `data` is its first upvalue, as a light userdata. */
SQTT_API bool sqtt_host_register(sqtt_host *host, const char *name, int (*function)(struct lua_State *), void *data,
                                 sqtt_error *err);

/* Does what the command does with these arguments, which leave out the program's name, and gives its exit
 * status. Messages go to their sink. Each run has a fresh Lua state. */
SQTT_API int sqtt_host_run(sqtt_host *host, int count, const char *const *arguments);
/* Stops the run, or in the REPL the current line. Safe in a signal handler. */
SQTT_API void sqtt_host_interrupt(sqtt_host *host);

/* For a line reader, while it is being called: finds the ways to finish `line`. Calls `offer` with each, and gives
 * the length of the ending of `line` that they replace. */
SQTT_API size_t sqtt_host_complete(sqtt_host *host, const char *line, void (*offer)(void *data, const char *word),
                                   void *data);

SQTT_END_DECLARATIONS

#endif
