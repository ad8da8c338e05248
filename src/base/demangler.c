#include "base/demangler.h"

#include <pthread.h>
#include <setjmp.h>

#include "base/number.h"

/* From libiberty. Each system puts its demangle.h elsewhere, and conda-forge has the library without it. */
enum { DMGL_PARAMS = 1 << 0, DMGL_ANSI = 1 << 1, DMGL_NO_RECURSE_LIMIT = 1 << 18 };
int cplus_demangle_v3_callback(const char *symbol, int options, void (*add)(const char *, size_t, void *), void *data);

/* libiberty refuses symbols above SHORT_SYMBOL by default, because it needs stack in proportion to their
 * length. Longer ones get a thread with a stack to match. */
enum { SHORT_SYMBOL = 1024, LONGEST_SYMBOL = 256 * 1024, STACK_PER_BYTE = 1024, LONGEST_NAME = 1024 * 1024 };

typedef struct {
    const char *symbol;
    Buffer name;
    bool accepted;
    jmp_buf too_long;
} Demangling;

static void add_piece(const char *piece, size_t length, void *opaque) {
    Demangling *work = opaque;
    buffer_add(&work->name, piece, length);
    /* Back-references can expand exponentially. The callback form allocates nothing, so leaving it is safe. */
    if (work->name.length > LONGEST_NAME || work->name.failed)
        longjmp(work->too_long, 1);
}

static void *run(void *opaque) {
    Demangling *work = opaque;
    int options = DMGL_PARAMS | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
    if (!setjmp(work->too_long))
        work->accepted = cplus_demangle_v3_callback(work->symbol, options, add_piece, work);
    return NULL;
}

static void run_on_large_stack(Demangling *work, size_t length) {
    pthread_attr_t attributes;
    pthread_t thread;
    if (pthread_attr_init(&attributes))
        return;
    if (!pthread_attr_setstacksize(&attributes, (length + SHORT_SYMBOL) * STACK_PER_BYTE) &&
        !pthread_create(&thread, &attributes, run, work))
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

bool demangle(Context *context, const Text *symbol, const Text **name) {
    *name = NULL;
    if (!starts_with(symbol->bytes, "_Z") || symbol->length > LONGEST_SYMBOL)
        return true;
    Demangling work = {.symbol = symbol->bytes};
    if (symbol->length <= SHORT_SYMBOL)
        run(&work);
    else
        run_on_large_stack(&work, symbol->length);
    bool ok = !work.name.failed && (!work.accepted || (*name = intern_buffer(context, &work.name)));
    buffer_free(&work.name);
    return ok;
}
