#include "base/context.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/hash.h"
#include "base/number.h"
#include "base/threads.h"

Context *context_new(void) {
    Context *context = new_zeroed(Context);
    return context ? context_retain(context) : NULL;
}

Context *context_retain(Context *context) {
    context->references++;
    return context;
}

void context_release(Context *context) {
    if (!context || --context->references)
        return;
    arena_free(&context->arena);
    intmap_free(&context->texts);
    free(context);
}

bool context_charge(Context *context, size_t bytes) {
    if (context->memory_cap && context->memory_used + bytes > context->memory_cap)
        return false;
    context->memory_used += bytes;
    return true;
}

void context_refund(Context *context, size_t bytes) {
    context->memory_used -= bytes;
}

bool context_proceed(Context *context, sqtt_error *err) {
    return !atomic_load_explicit(&context->interrupted, memory_order_relaxed) ||
           fail(err, SQTT_ERROR_INTERRUPTED, "interrupted");
}

int context_threads(Context *context) {
    if (!context->jobs && !context->cores)
        context->cores = available_cores();
    return context->jobs ? context->jobs : context->cores;
}

static bool is_plain(const char *bytes, size_t length) {
    bool plain = true;
    for (size_t i = 0; i < length; i++)
        plain &= bytes[i] >= ' ' && bytes[i] <= '~' && bytes[i] != '"' && bytes[i] != '\\';
    return plain;
}

const Text *intern(Context *context, const void *bytes, size_t length) {
    if (!length)
        bytes = "";
    /* Texts whose hashes collide take the keys that follow. */
    uint64_t key = hash_bytes(bytes, length);
    for (const Text *known; (known = intmap_get_pointer(&context->texts, key)); key++)
        if (known->length == length && !memcmp(known->bytes, bytes, length))
            return known;

    size_t size = sizeof(Text) + length + 1;
    if (length >= UINT32_MAX || context->texts.count >= UINT32_MAX - 1 ||
        !context_charge(context, size + 4 * sizeof(IntMapEntry)))
        return NULL;
    Text *text = arena_alloc(&context->arena, size);
    if (!text)
        return NULL;
    text->id = (uint32_t)context->texts.count + 1;
    text->length = (uint32_t)length;
    text->plain = is_plain(bytes, length);
    memcpy(text->bytes, bytes, length);
    text->bytes[length] = '\0';
    return intmap_put_pointer(&context->texts, key, text) ? text : NULL;
}

const Text *intern_string(Context *context, const char *string) {
    return intern(context, string, strlen(string));
}

const Text *intern_buffer(Context *context, const Buffer *buffer) {
    return buffer->failed ? NULL : intern(context, buffer->bytes, buffer->length);
}

const Text *intern_format(Context *context, const char *format, ...) {
    char *string;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&string, format, arguments);
    va_end(arguments);
    if (length < 0)
        return NULL;
    const Text *text = intern(context, string, (size_t)length);
    free(string);
    return text;
}

int text_compare(const Text *a, const Text *b) {
    int order = memcmp(a->bytes, b->bytes, min_size(a->length, b->length));
    return order ? order : compare_i64(a->length, b->length);
}

bool intern_all(Context *context, const char *const *strings, size_t count, const Text **texts) {
    for (size_t i = 0; i < count; i++) {
        texts[i] = strings[i] ? intern_string(context, strings[i]) : NULL;
        if (strings[i] && !texts[i])
            return false;
    }
    return true;
}
