/* What the objects of the C API hold. Each has a reference to its session, and works only under its lock. */
#pragma once

#include <pthread.h>

#include "bind/host.h"
#include "sqtt/session.h"

struct sqtt_session {
    pthread_mutex_t lock;
    atomic_size_t references;
    Context *context;
    sqtt_host *host; /* NULL until Lua is needed */
    Buffer output, messages, given_messages;
};

struct sqtt_capture {
    sqtt_session *session;
    Capture *capture;
    VEC(const char *) options; /* as they were given, interned and ended by NULL */
    int object;                /* in Lua's registry; or LUA_NOREF */
};

struct sqtt_rows {
    sqtt_session *session;
    Scan *scan;
    size_t row;
};

static inline sqtt_session *session_retain(sqtt_session *session) {
    atomic_fetch_add(&session->references, 1);
    return session;
}

static inline void session_lock(sqtt_session *session) {
    pthread_mutex_lock(&session->lock);
}

static inline void session_unlock(sqtt_session *session) {
    pthread_mutex_unlock(&session->lock);
}

/* The rest need the lock. */

/* Of a function of lua/sqtt/client.lua, which is given these arguments in this order. Any may be left out. */
typedef struct {
    const char *function;
    Capture *capture; /* a new object for it, with `lists[0]` as its options */
    const int *object;
    const char *texts[2];
    const char *const *lists[2];
    /* Where its result goes, if it has one: a new reference to a Table, or a place in the registry. */
    Table **table;
    int *kept;
} Call;

bool session_call(sqtt_session *session, Call call, sqtt_error *err);
/* Frees what a call kept, and all that only that held. */
void session_forget(sqtt_session *session, int kept);

/* Makes sure that the capture has its object. */
bool capture_share_with_lua(sqtt_capture *capture, sqtt_error *err);
/* Takes the table, which may be NULL after a failure. */
sqtt_rows *rows_new(sqtt_session *session, Table *table, sqtt_error *err);
/* The Table that a call gives. Unlike the others, it takes the lock itself. */
sqtt_rows *rows_from_call(sqtt_session *session, Call call, sqtt_error *err);
