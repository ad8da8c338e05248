/* What the names of raw traces say, and the file in which rocprofv2 says the rest. */
#pragma once

#include "base/chars.h"
#include "source/discovery.h"

typedef struct {
    struct {
        char string[NAME_MAX + 1];
    } domain;
    Chars prefix; /* of its process; it starts at NULL if the name is not rocprofv3's */
    int se;
} RawName;

/* A name of neither profiler is engine 0 of a domain of that name. */
RawName read_raw_name(const char *name);
/* Whether a profiler gives a trace folder this name. */
bool is_domain_name(const char *name);
/* Takes the symbol from <kernel>_v<n>_kernel.txt, if that is there, and the code objects that it lists. */
bool read_kernel_file(Discovery *found, FoundFolder *folder, sqtt_error *err);
