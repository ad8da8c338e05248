/* Keeps the locale of a program that embeds the library out of what reports write. */
#include <langinfo.h>
#include <locale.h>

#include "bind/bind.h"

typedef struct {
    locale_t own, earlier;
} LocaleChange;

static void restore_locale(void *contents) {
    const LocaleChange *change = contents;
    if (!change->own)
        return;
    /* The collector can come late, and on another thread. */
    if (uselocale((locale_t)0) == change->own)
        uselocale(change->earlier);
    freelocale(change->own);
}

/* Until the result is closed, this thread writes numbers and orders text as the C locale does. */
static int plain_locale(lua_State *L) {
    LocaleChange *change = push_box(L, sizeof *change, restore_locale);
    if (!strcmp(nl_langinfo(_NL_LOCALE_NAME(LC_NUMERIC)), "C") &&
        !strcmp(nl_langinfo(_NL_LOCALE_NAME(LC_COLLATE)), "C"))
        return 1;
    if (!(change->own = newlocale(LC_ALL_MASK, "C", (locale_t)0)))
        raise_memory(L);
    change->earlier = uselocale(change->own);
    return 1;
}

void open_locale(lua_State *L) {
    lua_pushcfunction(L, plain_locale);
    lua_setfield(L, -2, "plain_locale");
}
