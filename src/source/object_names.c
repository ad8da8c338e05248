#include "source/object_names.h"

#include <stdio.h>

#include "isa/targets.h"

#include "source/copies.h"

static const char STEM[] = "code_object_id_";

bool is_code_object_name(const char *name, int64_t *id) {
    for (const char *at = name; (at = strstr(at, STEM));)
        if (read_prefix(&at, STEM) && read_decimal(&at, id) && !strcmp(at, ".out"))
            return true;
    return false;
}

int64_t guess_code_object_id(const char *name) {
    int64_t id;
    const char *at = strstr(name, STEM), *dot = strrchr(name, '.');
    if (is_code_object_name(name, &id) || (at && read_prefix(&at, STEM) && read_decimal(&at, &id)))
        return id;
    Chars stem = without_copy_mark(dot ? (Chars){name, dot} : chars_of_string(name)), digits = chars_final_digits(stem);
    bool is_gpu = chars_end_with((Chars){stem.start, digits.start}, "gfx");
    return chars_length(digits) && !is_gpu && read_decimal(&digits.start, &id) && id ? id : MISSING;
}

bool target_in_object_name(const char *name, char *target, size_t size) {
    const char *end = strstr(name, "_code_object_id_");
    if (!end)
        return false;
    const char *start = end;
    while (start > name && start[-1] != '_')
        start--;
    snprintf(target, size, "%.*s", (int)(end - start), start);
    return is_target_name(target) && targets_named(target);
}
