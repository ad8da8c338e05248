/* Reading a capture from C, without Lua; sqtt/session.h has more. Each sqtt_rows belongs to one thread at a time.
 * A function that fails gives NULL or false and fills `err`. The close functions accept NULL. */
#ifndef SQTT_CAPTURE_H
#define SQTT_CAPTURE_H

#include <stdbool.h>
#include <stddef.h>

#include "sqtt/error.h"

SQTT_BEGIN_DECLARATIONS

typedef struct sqtt_capture sqtt_capture;
typedef struct sqtt_rows sqtt_rows;

/* Options are a list of "name=value" strings, or "name" for a switch, ended by NULL; NULL alone is no options.
 * Here they are those of sqtt.open in Lua, which `sqttlua info --help` lists as filters and decoding options, with `_`
 * for `-` and `regions` for --region. Repeat one to give it several values: "cu=0", "cu=2". */
SQTT_API sqtt_capture *sqtt_capture_open(const char *path, const char *const *options, sqtt_error *err);
/* Rows that are still open keep the capture's memory alive, and go on working. */
SQTT_API void sqtt_capture_close(sqtt_capture *capture);

/* A capture in an archive is unpacked under $TMPDIR, and removed with the capture. A program that is about to die of a
 * signal can call this from its handler, to remove those files at once. */
SQTT_API void sqtt_remove_temporary_files(void);

/* The names of a capture's tables, from 0; NULL after the last. */
SQTT_API const char *sqtt_table_name(size_t index);
/* Starts to read one of the tables that Lua's Capture has, such as "records", "scopes", "waves", "instructions",
 * "funcmap" or "loops", with its default options. Large ones are streamed from the files. */
SQTT_API sqtt_rows *sqtt_capture_rows(sqtt_capture *capture, const char *table, sqtt_error *err);
/* The call tree, depth first: id parent depth name self total calls hits recursive.
 * Options: by, metric, isa, numbered, states, regions, whole_wave, sample_kind. */
SQTT_API sqtt_rows *sqtt_capture_stacks(sqtt_capture *capture, const char *const *options, sqtt_error *err);
SQTT_API void sqtt_rows_close(sqtt_rows *rows);

typedef enum sqtt_type {
    SQTT_TYPE_INTEGER,
    SQTT_TYPE_REAL,
    SQTT_TYPE_BOOLEAN,
    SQTT_TYPE_TEXT,
    SQTT_TYPE_WORDS /* a marker's payload */
} sqtt_type;

/* Later releases may add columns, so find them by name. */
SQTT_API int sqtt_rows_column_count(const sqtt_rows *rows);
/* The index of a column, or -1. */
SQTT_API int sqtt_rows_column(const sqtt_rows *rows, const char *name);
/* NULL if there is no such column. */
SQTT_API const char *sqtt_rows_column_name(const sqtt_rows *rows, int column);
SQTT_API sqtt_type sqtt_rows_column_type(const sqtt_rows *rows, int column);

/* These three are about all the rows, wherever `rows` stands. The last two read a streamed table, unless it has been.
 */
SQTT_API sqtt_rows *sqtt_rows_head(const sqtt_rows *rows, int64_t count, sqtt_error *err);
SQTT_API bool sqtt_rows_count(const sqtt_rows *rows, int64_t *count, sqtt_error *err);
/* Whether the sum of a column lacks some terms, as when a file is absent or damaged. */
SQTT_API bool sqtt_rows_is_partial(const sqtt_rows *rows, int column, bool *is_partial, sqtt_error *err);

/* Moves to the next row. False after the last, with err->status set to SQTT_OK, or on failure. */
SQTT_API bool sqtt_rows_next(sqtt_rows *rows, sqtt_error *err);

/* The cells of the current row. Each gives false or NULL if the cell is missing, which means "not collected", or
 * if the column is not of that type. A boolean reads as the integer 0 or 1. */
SQTT_API bool sqtt_rows_integer(const sqtt_rows *rows, int column, int64_t *value);
SQTT_API bool sqtt_rows_real(const sqtt_rows *rows, int column, double *value);
/* Untrusted text, ended by a NUL; valid until both the rows and the capture are closed. `length` may be NULL. */
SQTT_API const char *sqtt_rows_text(const sqtt_rows *rows, int column, size_t *length);
/* Valid until the next row. */
SQTT_API const uint32_t *sqtt_rows_words(const sqtt_rows *rows, int column, size_t *count);

SQTT_END_DECLARATIONS

#endif
