#include "trace/own_source.h"

static bool is_in_library(Chars location, const Decoding *decoding) {
    static const char *const anywhere[] = {"/site-packages/", "/dist-packages/", "/include/hip/", "/lib/clang/",
                                           "/include/c++/",   "/ocml/src/",      "/ockl/src/"};
    static const char *const roots[] = {"/opt/rocm", "/usr/include/", "/usr/lib/", "/usr/local/include/"};
    bool found = false;
    for (size_t i = 0; i < COUNT_OF(anywhere); i++)
        found |= chars_contain(location, anywhere[i]);
    for (size_t i = 0; i < COUNT_OF(roots); i++)
        found |= chars_start_with(location, roots[i]);
    for (size_t i = 0; i < decoding->library_path_count; i++)
        found |= chars_contain(location, decoding->library_paths[i]->bytes);
    return found;
}

static Chars file_of(Chars location) {
    return (Chars){location.start, chars_final_digits(location).start};
}

/* A kernel that is itself in a library has its own file for that. Empty if no place has a line. */
static Chars own_location(const char *chain, const Decoding *decoding) {
    Chars fallback = chars_of_string("");
    for (Chars location; chain_next(&chain, &location);) {
        if (chars_end_with(location, ":0") || chars_end_with(location, ":?"))
            continue;
        if (!is_in_library(location, decoding))
            return location;
        Chars file = file_of(location), before = file_of(fallback);
        if (chars_length(file) != chars_length(before) || memcmp(file.start, before.start, chars_length(file)) != 0)
            fallback = location;
    }
    return fallback;
}

bool find_own_sources(Trace *trace) {
    CodeRow *rows = trace->code.rows.items;
    for (size_t i = 0; i < trace->code.rows.count; i++) {
        if (!rows[i].source)
            continue;
        if (i && rows[i].source == rows[i - 1].source) {
            rows[i].own_source = rows[i - 1].own_source;
            continue;
        }
        Chars own = own_location(rows[i].source->bytes, trace->domain->decoding);
        if (chars_length(own) && !(rows[i].own_source = intern_chars(trace_context(trace), own)))
            return false;
    }
    return true;
}
