#include "trace/resources.h"

#include <ctype.h>

enum { MOST_REGISTERS = 1024 };

/* For the operands v7, a[4:7] and s[0:1], which may follow a sign, a bar or a bracket. */
static void count_operands(const char *text, Resources *named) {
    for (const char *at = text; (at = strpbrk(at, " \t,|-("));) {
        at++;
        int64_t *count = *at == 'v' ? &named->vgprs : *at == 'a' ? &named->agprs : *at == 's' ? &named->sgprs : NULL;
        if (!count)
            continue;
        const char *digits = at[1] == '[' ? at + 2 + strspn(at + 2, "0123456789") : at + 1;
        digits += *digits == ':';
        char *end = NULL;
        long long last = isdigit((unsigned char)*digits) ? strtoll(digits, &end, 10) : MOST_REGISTERS;
        if (last < MOST_REGISTERS && !isalpha((unsigned char)*end) && *end != '_')
            *count = max_i64(*count, last + 1);
    }
}

Resources resources_named(const Code *code, const Text *function_name) {
    Resources named = UNKNOWN_RESOURCES;
    for (size_t i = 0; i < code->rows.count; i++)
        if (code->rows.items[i].function_name == function_name)
            count_operands(code->rows.items[i].text->bytes, &named);
    if (named.vgprs != MISSING)
        named.agprs = max_i64(named.agprs, 0);
    return named;
}
