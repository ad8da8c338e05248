#include "trace/resources.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_REGISTERS = 1024 };

/* For the operands v7, a[4:7] and s[0:1], which may follow a sign, a bar or a bracket. */
void resources_count_named(Resources *named, const char *instruction) {
    for (const char *at = instruction; (at = strpbrk(at, " \t,|-("));) {
        at++;
        if (*at != 'v' && *at != 'a' && *at != 's')
            continue;
        int64_t *count = *at == 'v' ? &named->vgprs : *at == 'a' ? &named->agprs : &named->sgprs;
        const char *digits = at[1] == '[' ? at + 2 + strspn(at + 2, "0123456789") : at + 1;
        digits += *digits == ':';
        char *end = NULL;
        long long last = isdigit((unsigned char)*digits) ? strtoll(digits, &end, 10) : MOST_REGISTERS;
        if (last < MOST_REGISTERS && !isalpha((unsigned char)*end) && *end != '_')
            *count = max_i64(*count, last + 1);
    }
    if (named->vgprs != MISSING)
        named->agprs = max_i64(named->agprs, 0);
}
