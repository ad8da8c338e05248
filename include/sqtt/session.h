/* Asking captures all that Lua can, and running reports on them, with progress and interruption.
 * A function that fails gives NULL or false and fills `err`. The close functions accept NULL. Lists end with NULL, and
 * NULL alone is an empty one. */
#ifndef SQTT_SESSION_H
#define SQTT_SESSION_H

#include "sqtt/capture.h"

SQTT_BEGIN_DECLARATIONS

/* Whatever is opened in a session, or comes from that, shares its messages and its interruption. Calls on those may
 * come from any thread, and take turns; each sqtt_rows and sqtt_result still belongs to one thread at a time. A capture
 * from sqtt_capture_open has a session of its own. */
typedef struct sqtt_session sqtt_session;
typedef struct sqtt_result sqtt_result;

/* NULL if memory ran out. */
SQTT_API sqtt_session *sqtt_session_new(void);
/* Its captures, rows and results go on working until they are closed. */
SQTT_API void sqtt_session_close(sqtt_session *session);

/* Called on the working thread, with what is being read and the bytes since the last call, or with NULL and 0. Of this
 * library, it may call only sqtt_session_interrupt. */
typedef void sqtt_progress(void *data, const char *name, int64_t bytes);
SQTT_API void sqtt_session_set_progress(sqtt_session *session, sqtt_progress *progress, void *data);
/* Work then fails with SQTT_ERROR_INTERRUPTED, until sqtt_session_resume. Safe in any thread, and in a signal handler.
 */
SQTT_API void sqtt_session_interrupt(sqtt_session *session);
SQTT_API void sqtt_session_resume(sqtt_session *session);
/* The warnings and notes since the last call, as the command prints them: lines that start "sqttlua: warning: " or
 * "sqttlua: note: ", and whatever scripts wrote to stderr. Valid until the next call of this. */
SQTT_API const char *sqtt_session_messages(sqtt_session *session, sqtt_error *err);

/* Several inputs as one capture. The options are those of sqtt_capture_open. */
SQTT_API sqtt_capture *sqtt_session_open(sqtt_session *session, const char *const *paths, const char *const *options,
                                         sqtt_error *err);

/* One of a capture's tables, as Lua's capture:TABLE(options):where(where):select(columns). `request` is NULL, or JSON
 * with any of those three: {"options": {"per": "cu"}, "where": {"waves": {"min": 8}}, "columns": ["time", "waves"]} */
SQTT_API sqtt_rows *sqtt_capture_query(sqtt_capture *capture, const char *table, const char *request, sqtt_error *err);
/* A query of SQLite over them. `values` is NULL, a JSON list for the query's ? marks, or an object for its :names. */
SQTT_API sqtt_rows *sqtt_capture_sql(sqtt_capture *capture, const char *query, const char *values, sqtt_error *err);

/* Runs a report, by its name or the path of its .lua file. Its options are "name=value", or "name" for a switch, with
 * `_` or `-` between words: "fail_on=spills". A check that fails is a result, not an error. */
SQTT_API sqtt_result *sqtt_capture_run(sqtt_capture *capture, const char *report, const char *const *options,
                                       sqtt_error *err);
/* The same on inputs as the command takes them, for such reports as diff and compare. */
SQTT_API sqtt_result *sqtt_session_run(sqtt_session *session, const char *report, const char *const *inputs,
                                       const char *const *options, sqtt_error *err);
SQTT_API void sqtt_result_close(sqtt_result *result);

/* Why its check failed; NULL if it did not. */
SQTT_API const char *sqtt_result_failure(const sqtt_result *result);
/* The names of its tables, from 0; NULL after the last. "rows" is the main one. "summary" has one row, with a column
 * for each total, and "notes" has the column "note". Any of them may be absent. */
SQTT_API const char *sqtt_result_table_name(const sqtt_result *result, size_t index);
SQTT_API sqtt_rows *sqtt_result_rows(sqtt_result *result, const char *table, sqtt_error *err);
/* What the command would write with that --format, such as "text", "json", or "svg" for the plot. A report such as svg
 * or html has a format of its own, and gives that for any. Ended by a NUL, and valid until the next call of this. */
SQTT_API const char *sqtt_result_write(sqtt_result *result, const char *format, size_t *length, sqtt_error *err);
/* What the command does with -o, and with --format unless `format` is NULL: the file appears whole or not at all, and
 * never replaces an input. A report depends on where it is written, so it runs again. */
SQTT_API bool sqtt_result_save(sqtt_result *result, const char *path, const char *format, sqtt_error *err);

SQTT_END_DECLARATIONS

#endif
