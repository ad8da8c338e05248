/* The captures of include/sqtt/capture.h and session.h */
#include "api/session.h"

/* The value of "name=value"; NULL for a bare name. */
static const char *value_of(const char *option) {
    const char *equals = strchr(option, '=');
    return equals ? equals + 1 : NULL;
}

static bool read_open_options(sqtt_capture *capture, CaptureOptions *options, const char *const *words,
                              sqtt_error *err) {
    Context *context = capture->session->context;
    for (; words && *words; words++) {
        const OpenOption *option = open_option_named(*words, strcspn(*words, "="));
        if (!option)
            return refuse_option(*words, NULL, err);
        if (!options_set(options, context, option, value_of(*words), err))
            return false;
        const Text *kept = intern_string(context, *words);
        if (!kept || !vec_push(&capture->options, kept->bytes))
            return fail_memory(err);
    }
    return vec_push(&capture->options, NULL) || fail_memory(err);
}

static sqtt_capture *open_in(sqtt_session *session, const char *const *paths, size_t count, const char *const *options,
                             sqtt_error *err) {
    sqtt_capture *capture = session ? malloc(sizeof *capture) : NULL;
    if (!capture) {
        fail_memory(err);
        return NULL;
    }
    *capture = (sqtt_capture){.session = session_retain(session), .object = LUA_NOREF};
    CaptureOptions chosen = {0};
    session_lock(session);
    if (read_open_options(capture, &chosen, options, err))
        capture->capture = capture_open(session->context, paths, count, &chosen, err);
    options_free(&chosen);
    session_unlock(session);
    if (capture->capture)
        return capture;
    sqtt_capture_close(capture);
    return NULL;
}

sqtt_capture *sqtt_capture_open(const char *path, const char *const *options, sqtt_error *err) {
    sqtt_session *session = sqtt_session_new();
    sqtt_capture *capture = open_in(session, &path, 1, options, err);
    sqtt_session_close(session);
    return capture;
}

bool capture_share_with_lua(sqtt_capture *capture, sqtt_error *err) {
    Call call = {"adopt", capture->capture, .lists = {capture->options.items}, .kept = &capture->object};
    session_lock(capture->session);
    bool ok = capture->object != LUA_NOREF || session_call(capture->session, call, err);
    session_unlock(capture->session);
    return ok;
}

sqtt_capture *sqtt_session_open(sqtt_session *session, const char *const *paths, const char *const *options,
                                sqtt_error *err) {
    size_t count = 0;
    while (paths && paths[count])
        count++;
    if (!count) {
        error_set(err, SQTT_ERROR_ARGUMENT, "a capture needs at least one path");
        return NULL;
    }
    sqtt_capture *capture = open_in(session, paths, count, options, err);
    /* Lua words the warnings. */
    if (!capture || capture_share_with_lua(capture, err))
        return capture;
    sqtt_capture_close(capture);
    return NULL;
}

void sqtt_capture_close(sqtt_capture *capture) {
    if (!capture)
        return;
    session_lock(capture->session);
    session_forget(capture->session, capture->object);
    capture_release(capture->capture);
    session_unlock(capture->session);
    sqtt_session_close(capture->session);
    vec_free(&capture->options);
    free(capture);
}

const char *sqtt_table_name(size_t index) {
    for (size_t i = 0; TABLE_QUERIES[i]; i++)
        if (i == index)
            return TABLE_QUERIES[i]->name;
    return NULL;
}

sqtt_rows *sqtt_capture_rows(sqtt_capture *capture, const char *table, sqtt_error *err) {
    return sqtt_capture_query(capture, table, NULL, err);
}

sqtt_rows *sqtt_capture_query(sqtt_capture *capture, const char *table, const char *request, sqtt_error *err) {
    Call call = {"query", .object = &capture->object, .texts = {table, request}};
    return capture_share_with_lua(capture, err) ? rows_from_call(capture->session, call, err) : NULL;
}

sqtt_rows *sqtt_capture_sql(sqtt_capture *capture, const char *query, const char *values, sqtt_error *err) {
    Call call = {"sql", .object = &capture->object, .texts = {query, values}};
    return capture_share_with_lua(capture, err) ? rows_from_call(capture->session, call, err) : NULL;
}

static Profile *ask_stacks(Capture *capture, const char *const *words, sqtt_error *err) {
    StackOptions options;
    query_options_clear(&options.query, &STACK_OPTIONS);
    for (; words && *words; words++) {
        Chars name = {*words, *words + strcspn(*words, "=")};
        const QueryOption *option = STACK_OPTIONS.list;
        while (option->name && !chars_are(name, option->name))
            option++;
        if (!option->name) {
            refuse_option(*words, NULL, err);
            return NULL;
        }
        if (!query_option_set(&options.query, capture->context, option, value_of(*words), err))
            return NULL;
    }
    return query_stacks(capture, &options, err);
}

sqtt_rows *sqtt_capture_stacks(sqtt_capture *capture, const char *const *options, sqtt_error *err) {
    session_lock(capture->session);
    Profile *profile = ask_stacks(capture->capture, options, err);
    Table *nodes = profile ? profile_nodes(profile, err) : NULL;
    profile_free(profile);
    sqtt_rows *rows = rows_new(capture->session, nodes, err);
    session_unlock(capture->session);
    return rows;
}
