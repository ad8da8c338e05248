/* A name filter is some parts that a name must all contain, as one text with NULs between them. NULL has no parts. */
#pragma once

#include "base/chars.h"

/* Each part may be in either spelling of the name, or be the whole label. Any of the three may be NULL. */
static inline bool name_filter_passes(const Text *filter, const Text *name, const Text *other_name, const Text *label) {
    for (const char *part = filter ? filter->bytes : NULL; filter && part <= filter->bytes + filter->length;
         part += strlen(part) + 1)
        if (!(name && chars_contain(chars_of_text(name), part)) &&
            !(other_name && chars_contain(chars_of_text(other_name), part)) && !(label && !strcmp(label->bytes, part)))
            return false;
    return true;
}

/* Adds the parts of `more`, which may be NULL. False if memory ran out. */
static inline bool name_filter_add(Context *context, const Text **filter, const Text *more) {
    if (!*filter || !more) {
        *filter = more ? more : *filter;
        return true;
    }
    Buffer both = {0};
    buffer_add(&both, (*filter)->bytes, (*filter)->length + 1);
    buffer_add(&both, more->bytes, more->length);
    *filter = intern_buffer(context, &both);
    buffer_free(&both);
    return *filter != NULL;
}
