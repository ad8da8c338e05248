/* Sessions, and their way into Lua. */
#include "api/session.h"

#include "bind/capture.h"
#include "bind/table.h"

sqtt_session *sqtt_session_new(void) {
    sqtt_session *session = new_zeroed(sqtt_session);
    if (!session || !(session->context = context_new())) {
        free(session);
        return NULL;
    }
    pthread_mutex_init(&session->lock, NULL);
    return session_retain(session);
}

void sqtt_session_close(sqtt_session *session) {
    if (!session || atomic_fetch_sub(&session->references, 1) > 1)
        return;
    if (session->host)
        host_stop(session->host);
    sqtt_host_free(session->host);
    context_release(session->context);
    buffer_free(&session->output);
    buffer_free(&session->messages);
    buffer_free(&session->given_messages);
    pthread_mutex_destroy(&session->lock);
    free(session);
}

void sqtt_session_set_progress(sqtt_session *session, sqtt_progress *progress, void *data) {
    session_lock(session);
    session->context->on_progress = progress;
    session->context->progress_data = data;
    session_unlock(session);
}

void sqtt_session_interrupt(sqtt_session *session) {
    atomic_store(&session->context->interrupted, true);
}

void sqtt_session_resume(sqtt_session *session) {
    atomic_store(&session->context->interrupted, false);
}

const char *sqtt_session_messages(sqtt_session *session, sqtt_error *err) {
    session_lock(session);
    bool ok = !session->host || session_call(session, (Call){.function = "warn"}, err);
    buffer_free(&session->given_messages);
    if (ok) {
        session->given_messages = session->messages;
        session->messages = (Buffer){0};
    }
    const char *messages = buffer_string(&session->given_messages);
    ok = ok && (!session->given_messages.failed || fail_memory(err));
    session_unlock(session);
    return ok ? messages : NULL;
}

static bool add_to_buffer(void *buffer, const char *bytes, size_t length) {
    buffer_add(buffer, bytes, length);
    return true;
}

static bool start_lua(sqtt_session *session, sqtt_error *err) {
    sqtt_host *host = sqtt_host_new();
    if (!host)
        return fail_memory(err);
    sqtt_host_set_sink(host, SQTT_RESULTS, add_to_buffer, &session->output);
    sqtt_host_set_sink(host, SQTT_MESSAGES, add_to_buffer, &session->messages);
    /* Another thread cannot set Lua's hook safely, so a cap keeps it set, to notice an interrupt. */
    sqtt_host_limit_instructions(host, UINT64_MAX);
    if (host_start(host, session->context, "sqtt.client", err))
        session->host = host;
    else
        sqtt_host_free(host);
    return session->host;
}

static void push_client_function(lua_State *L, const char *name) {
    luaL_getsubtable(L, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
    lua_getfield(L, -1, "sqtt.client");
    lua_getfield(L, -1, name);
    lua_replace(L, -3);
    lua_pop(L, 1);
}

static void push_list(lua_State *L, const char *const *list) {
    lua_newtable(L);
    append_names(L, list);
}

static int make_call(lua_State *L) {
    const Call *call = lua_touserdata(L, 1);
    if (call->capture) {
        push_client_function(L, "open_options");
        push_list(L, call->lists[0]);
        lua_call(L, 1, 1);
    }
    int function = lua_gettop(L) + 1;
    push_client_function(L, call->function);
    if (call->capture) {
        Capture **place = push_capture(L, function - 1, 0);
        *place = capture_retain(call->capture);
    } else {
        lua_rawgeti(L, LUA_REGISTRYINDEX, call->object ? *call->object : LUA_NOREF);
    }
    for (size_t i = 0; i < COUNT_OF(call->texts); i++)
        lua_pushstring(L, call->texts[i]);
    for (size_t i = 0; i < COUNT_OF(call->lists); i++)
        push_list(L, call->lists[i]);
    lua_call(L, lua_gettop(L) - function, 1);
    if (call->table)
        *call->table = table_retain(check_table(L, -1));
    if (call->kept)
        *call->kept = luaL_ref(L, LUA_REGISTRYINDEX);
    return 0;
}

bool session_call(sqtt_session *session, Call call, sqtt_error *err) {
    return context_proceed(session->context, err) && (session->host || start_lua(session, err)) &&
           host_call(session->host, make_call, &call, err);
}

void session_forget(sqtt_session *session, int kept) {
    if (kept == LUA_NOREF)
        return;
    luaL_unref(session->host->state, LUA_REGISTRYINDEX, kept);
    lua_gc(session->host->state, LUA_GCCOLLECT);
}
