/* What the user can say of raw traces that they do not say themselves. */
#pragma once

#include "base/context.h"

/* What it points to must outlive whatever is read with it. */
typedef struct {
    bool from_raw;                       /* even where there is a decoded folder */
    const Text *objdump, *counter_names; /* each may be NULL */
    const Text *const *load_addresses;
    size_t load_address_count;
} RawSettings;

/* "ID=ADDRESS", with an id from 1, and the address in decimal or after 0x. */
bool parse_load_address(const char *text, int64_t *code_object, uint64_t *address);
