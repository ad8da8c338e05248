/* The results of include/sqtt/session.h */
#include "api/session.h"

struct sqtt_result {
    sqtt_session *session;
    int object;
    Table *names, *failure; /* stored, each with one column of text */
    Buffer output;          /* what the report wrote by itself, then what sqtt_result_write added */
    size_t own_length;
};

static sqtt_result *run(sqtt_session *session, Call call, sqtt_error *err) {
    sqtt_result *result = malloc(sizeof *result);
    if (!result) {
        fail_memory(err);
        return NULL;
    }
    *result = (sqtt_result){.session = session_retain(session), .object = LUA_NOREF};
    call.kept = &result->object;
    session_lock(session);
    bool ok = session_call(session, call, err) &&
              session_call(session, (Call){"table_names", .object = &result->object, .table = &result->names}, err) &&
              session_call(session, (Call){"failure", .object = &result->object, .table = &result->failure}, err);
    result->output = session->output;
    result->own_length = result->output.length;
    session->output = (Buffer){0};
    session_unlock(session);
    if (ok && (!result->output.failed || fail_memory(err)))
        return result;
    sqtt_result_close(result);
    return NULL;
}

sqtt_result *sqtt_capture_run(sqtt_capture *capture, const char *report, const char *const *options, sqtt_error *err) {
    Call call = {"run", .object = &capture->object, .texts = {report}, .lists = {options}};
    return capture_share_with_lua(capture, err) ? run(capture->session, call, err) : NULL;
}

sqtt_result *sqtt_session_run(sqtt_session *session, const char *report, const char *const *inputs,
                              const char *const *options, sqtt_error *err) {
    return run(session, (Call){"run", .texts = {report}, .lists = {options, inputs}}, err);
}

void sqtt_result_close(sqtt_result *result) {
    if (!result)
        return;
    session_lock(result->session);
    table_release(result->names);
    table_release(result->failure);
    session_forget(result->session, result->object);
    session_unlock(result->session);
    sqtt_session_close(result->session);
    buffer_free(&result->output);
    free(result);
}

static const char *text_at(const Table *stored, size_t row) {
    return row < (size_t)stored->row_count ? stored->cells[0][row].text->bytes : NULL;
}

const char *sqtt_result_failure(const sqtt_result *result) {
    return text_at(result->failure, 0);
}

const char *sqtt_result_table_name(const sqtt_result *result, size_t index) {
    return text_at(result->names, index);
}

sqtt_rows *sqtt_result_rows(sqtt_result *result, const char *table, sqtt_error *err) {
    return rows_from_call(result->session, (Call){"table", .object = &result->object, .texts = {table}}, err);
}

bool sqtt_result_save(sqtt_result *result, const char *path, const char *format, sqtt_error *err) {
    sqtt_session *session = result->session;
    session_lock(session);
    bool ok = session_call(session, (Call){"save", .object = &result->object, .texts = {path, format}}, err);
    buffer_free(&session->output);
    session_unlock(session);
    return ok;
}

const char *sqtt_result_write(sqtt_result *result, const char *format, size_t *length, sqtt_error *err) {
    sqtt_session *session = result->session;
    session_lock(session);
    result->output.length = result->own_length;
    result->output.failed = false;
    session->output = result->output;
    bool ok = session_call(session, (Call){"write", .object = &result->object, .texts = {format}}, err);
    result->output = session->output;
    session->output = (Buffer){0};
    session_unlock(session);
    const char *bytes = buffer_string(&result->output);
    if (length)
        *length = result->output.length;
    return ok && (!result->output.failed || fail_memory(err)) ? bytes : NULL;
}
