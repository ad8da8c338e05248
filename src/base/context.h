/* What the objects of one user of the library share: interned text, a memory cap and the interrupt flag.
 * Only one thread uses a context at a time; worker threads never touch it. */
#pragma once

#include <stdatomic.h>

#include "base/arena.h"
#include "base/buffer.h"
#include "base/intmap.h"

/* Interned: equal texts of one context are one pointer, which lives as long as the context. */
typedef struct {
    uint32_t id; /* from 1 */
    uint32_t length;
    bool plain;   /* printable ASCII with no quote or backslash: it needs no escaping in JSON */
    char bytes[]; /* ended by a NUL, but may also hold one */
} Text;

/* Called as work goes on: with what is being read and the bytes since the last call, or with NULL and 0. */
typedef void ProgressCallback(void *data, const char *name, int64_t bytes);

typedef struct {
    size_t references;
    Arena arena;
    IntMap texts;
    size_t memory_used, memory_cap; /* a cap of 0 is none */
    size_t uncollected_bytes;       /* held for a script, and not yet made known to its collector */
    int jobs, cores;                /* as the last capture was given; and that the process may use. Each may be 0 */
    atomic_bool interrupted;
    ProgressCallback *on_progress;
    void *progress_data;
} Context;

Context *context_new(void);
Context *context_retain(Context *context);
void context_release(Context *context);

/* Counts memory that a script can make grow. False when that would pass the cap. */
bool context_charge(Context *context, size_t bytes);
void context_refund(Context *context, size_t bytes);
/* Long loops call this; it fails once an interrupt is pending. */
bool context_proceed(Context *context, sqtt_error *err);

/* How many threads to use. */
int context_threads(Context *context);

static inline void context_progress(const Context *context, const char *name, int64_t bytes) {
    if (context->on_progress)
        context->on_progress(context->progress_data, name, bytes);
}

/* These give NULL when memory runs out. */
const Text *intern(Context *context, const void *bytes, size_t length);
/* Of each string that is not NULL. False if memory ran out. */
bool intern_all(Context *context, const char *const *strings, size_t count, const Text **texts);
const Text *intern_string(Context *context, const char *string);
const Text *intern_buffer(Context *context, const Buffer *buffer);
const Text *intern_format(Context *context, const char *format, ...) PRINTF_LIKE(2);

/* Byte order. */
int text_compare(const Text *a, const Text *b);
