#include "base/libarchive.h"

#include <dlfcn.h>
#include <pthread.h>
#include <string.h>

static Libarchive functions;
static bool is_loaded;

static bool find(void *library, const char *name, void *pointer) {
    void *symbol = dlsym(library, name);
    memcpy(pointer, (const void *)&symbol, sizeof symbol);
    return symbol;
}

static void load(void) {
    void *library = dlopen("libarchive.so.13", RTLD_NOW | RTLD_LOCAL);
#define AND_FIND(name) &&find(library, "archive_" #name, (void *)&functions.name)
    is_loaded = library LIBARCHIVE_FUNCTIONS(AND_FIND);
    functions.utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

const Libarchive *libarchive_load(const char *path, sqtt_error *err) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (!is_loaded)
        error_set(err, SQTT_ERROR_IO, "%s: archives need libarchive.so.13; install the package libarchive13", path);
    return is_loaded ? &functions : NULL;
}
