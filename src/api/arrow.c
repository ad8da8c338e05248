/* include/sqtt/arrow.h */
#include "model/arrow.h"

#include <errno.h>

#include "api/session.h"

typedef struct {
    sqtt_rows *rows;
    sqtt_error err; /* the first failure, which every later call gives too */
} Stream;

static int error_number(const Stream *stream) {
    sqtt_status status = stream->err.status;
    return status == SQTT_OK ? 0 : status == SQTT_ERROR_MEMORY ? ENOMEM : EIO;
}

static int get_schema(struct ArrowArrayStream *given, struct ArrowSchema *schema) {
    Stream *stream = given->private_data;
    sqtt_error err;
    session_lock(stream->rows->session);
    if (!error_number(stream) && !arrow_schema_of(stream->rows->scan->table, schema, &err))
        stream->err = err;
    session_unlock(stream->rows->session);
    return error_number(stream);
}

static int get_next(struct ArrowArrayStream *given, struct ArrowArray *array) {
    Stream *stream = given->private_data;
    sqtt_error err;
    session_lock(stream->rows->session);
    if (!error_number(stream) && arrow_next(stream->rows->scan, array, &err) == STEP_FAILED)
        stream->err = err;
    session_unlock(stream->rows->session);
    return error_number(stream);
}

const sqtt_error *sqtt_arrow_error(const struct ArrowArrayStream *stream) {
    return &((const Stream *)stream->private_data)->err;
}

static const char *get_last_error(struct ArrowArrayStream *stream) {
    return sqtt_arrow_error(stream)->message;
}

static void release(struct ArrowArrayStream *stream) {
    sqtt_rows_close(((Stream *)stream->private_data)->rows);
    free(stream->private_data);
    stream->release = NULL;
}

bool sqtt_rows_to_arrow(const sqtt_rows *rows, struct ArrowArrayStream *stream, sqtt_error *err) {
    Stream *own = new_zeroed(Stream);
    if (!own)
        return fail_memory(err);
    session_lock(rows->session);
    own->rows = rows_new(rows->session, table_retain(rows->scan->table), err);
    session_unlock(rows->session);
    if (!own->rows) {
        free(own);
        return false;
    }
    *stream = (struct ArrowArrayStream){get_schema, get_next, get_last_error, release, own};
    return true;
}
