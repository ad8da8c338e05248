#include "base/libarchive.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

/* The portable build carries its own, under a name that no other library in the process can have. */
#ifndef LIBARCHIVE_NAME
#define LIBARCHIVE_NAME "libarchive.so.13"
#endif

static Libarchive functions;
static bool is_loaded;

static bool find(void *library, const char *name, void *pointer) {
    void *symbol = dlsym(library, name);
    memcpy(pointer, (const void *)&symbol, sizeof symbol);
    return symbol;
}

static bool load(const char *path, sqtt_error *err) {
    void *library = dlopen(LIBARCHIVE_NAME, RTLD_NOW | RTLD_LOCAL);
#define AND_FIND(name) &&find(library, "archive_" #name, (void *)&functions.name)
    if (library LIBARCHIVE_FUNCTIONS(AND_FIND)) {
        functions.utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
        return true;
    }
    errno = 0;
    const char *cause = dlerror(); /* it sets errno, but to nothing if a mapping failed */
    if (errno == ENOENT)
        return fail(err, SQTT_ERROR_IO, "%s: archives need libarchive.so.13; install the package libarchive13", path);
    return fail(err, library || (errno && errno != ENOMEM) ? SQTT_ERROR_IO : SQTT_ERROR_MEMORY, "%s: %s libarchive: %s",
                path, library || (errno && errno != ENOMEM) ? "cannot load" : "not enough memory to load", cause);
}

const Libarchive *libarchive_load(const char *path, sqtt_error *err) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    bool ok = is_loaded = is_loaded || load(path, err);
    pthread_mutex_unlock(&lock);
    return ok ? &functions : NULL;
}
